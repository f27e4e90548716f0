from decimal import Decimal
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from common.errors import Refusal
from rounds import table_settings
from settlement import operators
from settlement.models import Currency
from tests.support.pages import text_of


def save(studio, decimals, multiplier):
    operators.save_currency(Currency("XYZ", decimals, Decimal(multiplier)), act=studio.act())


@pytest.mark.parametrize(
    ("decimals", "multiplier", "problem"),
    [
        (8, "10000.00000001", "Player, 10,000.00000001 XYZ, is above the most, 10,000.00000000 XYZ"),
        (0, "1", "Banker, 1 XYZ, would win nothing"),
        (2, "0.01", "Banker, 0.01 XYZ, would win nothing"),
        (0, "0.00001", "Player, 1 XYZ, is above the most, 0 XYZ"),
    ],
)
def test_a_currency_that_cannot_be_played_is_refused(studio, decimals, multiplier, problem):
    with pytest.raises(Refusal, match=f"At a new table, the least stake on {problem}"):
        save(studio, decimals, multiplier)

    assert not Currency.objects.filter(pk="XYZ").exists()


@pytest.mark.parametrize(("decimals", "multiplier"), [(8, "10000"), (8, "0.00001"), (0, "2"), (0, "25000")])
def test_a_currency_at_the_edge_is_saved(studio, decimals, multiplier):
    save(studio, decimals, multiplier)

    assert Currency.objects.filter(pk="XYZ").exists()


def test_a_tables_own_limits_count(make_studio):
    with pytest.raises(Refusal, match="At table B001, the least stake on Banker, 1 XYZ, would win nothing"):
        save(make_studio(banker__min="0.10"), 0, "10")


def test_a_command_cannot_set_limits_that_win_nothing(studio):
    with pytest.raises(
        CommandError, match=r"banker.min: the least stake on Banker, 0.01 FUN, would win nothing"
    ):
        call_command("bindtable", studio.source.name, "B001", "--set", "banker.min=0.01")

    assert table_settings.load(studio.table.terms_id).spots["banker"].min == 1


def test_a_stored_currency_that_cannot_be_played_is_pointed_out_and_blocks_no_other_change(
    studio, staff_client
):
    Currency.objects.create(code="XYZ", decimals=0)

    call_command("bindtable", studio.source.name, "B001", "--set", "tie.max=50", stdout=StringIO())

    listed = text_of(staff_client("Account manager").get("/admin/settlement/currency/"))
    assert "XYZ At a new table, the least stake on Banker, 1 XYZ, would win nothing" in listed

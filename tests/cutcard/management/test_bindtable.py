import pytest
from django.core.management import CommandError, call_command

from rounds import table_settings
from tables.models import Table


def test_it_binds_and_then_changes_settings(make_studio, capsys):
    studio = make_studio(bind=False)
    call_command("bindtable", "Studio 1", "B001", "--set", "margin_ms = 500")
    call_command("bindtable", "Studio 1", "B001", "--set", "tie.max=5")
    settings = table_settings.flatten(table_settings.load(studio.table.terms_id))
    assert (settings["margin_ms"], settings["tie.max"]) == (500, 5)
    assert "B001 is bound to Studio 1 / B001." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Nobody", "B001"], "no source named Nobody"),
        (["Studio 1", "B002"], "no event for a table named B002"),
        (["Studio 1", "B001", "--code", "a b"], "code: Use letters"),
        (["Studio 1", "B001", "--set", "margin_ms"], "NAME=VALUE"),
        (["Studio 1", "B001", "--set", "margin=5"], "no such setting.*margin_ms"),
        (["Studio 1", "B001", "--set", "private=maybe"], "private: Write true or false"),
        (["Studio 1", "B001", "--set", "tie.pays=12"], "gives players an edge"),
    ],
)
def test_bad_input_is_named_and_binds_nothing(make_studio, arguments, message):
    make_studio(bind=False)
    with pytest.raises(CommandError, match=message):
        call_command("bindtable", *arguments)
    assert not Table.objects.exists()


def test_a_second_b001_takes_over_the_table_only_when_told_to(studio, make_studio):
    other = make_studio(bind=False)
    with pytest.raises(CommandError, match="B001 is bound to Studio 1 / B001"):
        call_command("bindtable", "Studio 2", "B001")
    call_command("bindtable", "Studio 2", "B001", "--rebind")
    assert Table.objects.get().source_table == other.source_table


def test_a_private_table_stays_so_until_it_is_told_otherwise(make_studio):
    make_studio(bind=False)
    for setting, is_private in [("private=true", True), ("margin_ms=5", True), ("private=no", False)]:
        call_command("bindtable", "Studio 1", "B001", "--set", setting)
        assert Table.objects.get().private == is_private

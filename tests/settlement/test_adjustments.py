import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from django.db import connection

from common.errors import Refusal
from settlement import adjustments
from settlement.models import Adjustment, Currency, Entry
from tables.models import StaffAction
from tests.support.studio import Bettor

pytestmark = pytest.mark.both_databases


@pytest.fixture
def adjust(studio, alice, staff):
    def adjust(amount, *, key=None, reason="An apology.", to=alice):
        act = studio.act(staff("fay"), reason)
        return adjustments.adjust(to.player, amount=amount, key=key or uuid4(), act=act)

    return adjust


@pytest.mark.parametrize(
    ("amount", "accounts"), [(100_000, ("house", "wallet")), (-100_000, ("wallet", "house"))]
)
def test_up_to_the_threshold_an_adjustment_posts_against_the_house(alice, adjust, amount, accounts):
    made = adjust(amount)

    row = Entry.objects.get(cause="adjustment")
    assert (alice.net, (row.from_account, row.to_account), row.reference) == (amount, accounts, made.pk)
    assert StaffAction.objects.get(action="adjust wallet").before == {"balance": "1,000.00 FUN"}


def test_the_threshold_scales_with_the_currency(studio, adjust):
    Currency.objects.create(code="VND", decimals=0, multiplier=25_000)
    linh = Bettor(studio, "linh", currency="VND")
    assert [adjust(amount, to=linh).state for amount in (25_000_000, 25_000_001)] == ["posted", "pending"]


def test_above_the_threshold_somebody_else_approves_once(studio, alice, adjust, staff):
    made = adjust(100_001)
    with pytest.raises(Refusal, match="Somebody else"):
        adjustments.approve(made, act=studio.act(staff("fay")))
    assert alice.net == 0

    adjustments.approve(made, act=studio.act(staff("sam")))

    with pytest.raises(Refusal, match="already posted"):
        adjustments.approve(made, act=studio.act(staff("tom")))
    assert alice.net == 100_001


def test_a_rejected_adjustment_never_posts(studio, alice, adjust, staff):
    made = adjust(100_001)
    adjustments.reject(made, act=studio.act(staff("sam")))
    with pytest.raises(Refusal, match="already rejected"):
        adjustments.approve(made, act=studio.act(staff("tom")))
    assert alice.net == 0


def test_a_debit_is_checked_again_when_it_is_approved(studio, adjust, staff):
    rich = Bettor(studio, "rich", funds=200_000)
    made = adjust(-200_000, to=rich)
    rich.withdraw(1)
    with pytest.raises(Refusal, match="cannot overdraw"):
        adjustments.approve(made, act=studio.act(staff("sam")))


def test_a_key_posts_once(alice, adjust):
    key = uuid4()
    assert adjust(500, key=key) == adjust(500, key=key)
    with pytest.raises(Refusal, match="another amount"):
        adjust(600, key=key)
    assert alice.net == 500


@pytest.mark.parametrize(("amount", "reason"), [(0, "Why."), (10**30, "Why."), (-100_001, "Why."), (1, " ")])
def test_an_impossible_adjustment_leaves_no_trace(adjust, amount, reason):
    with pytest.raises(Refusal):
        adjust(amount, reason=reason)
    assert not Adjustment.objects.exists()


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_a_form_sent_twice_at_once_posts_once(alice, adjust, staff):
    key, start = uuid4(), threading.Barrier(4)
    staff("fay")

    def send(_):
        start.wait(30)
        try:
            return adjust(500, key=key).pk
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(send, range(4)))) == 1
    assert alice.net == 500

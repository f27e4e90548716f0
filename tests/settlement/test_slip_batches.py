"""Slips that share a transaction end as they would have one by one."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from common import locks
from common.errors import Refusal
from settlement import bets, ledger, players
from settlement.models import Bet, Entry, RefusedBet, ReportedBalance, WalletCall
from settlement.wallets import client, debits
from tests.support.races import on_its_own_connection
from tests.support.studio import Bettor

pytestmark = pytest.mark.both_databases


def slip(bettor, round_=None, key="k", **stakes):
    studio = bettor.studio
    wagers = [bets.Wager(*each) for each in stakes.items()]
    session = players.authenticate(bettor.token, studio.clock())
    return bets.SlipRequest(session, (round_ or studio.round).pk, wagers, key, studio.clock)


def ends(outcomes):
    return [each.code if isinstance(each, Refusal) else type(each).__name__ for each in outcomes]


def test_each_slip_of_a_batch_has_its_own_outcome(studio, make_studio):
    other, closed = make_studio(table="B002"), make_studio(table="B003")
    for table in (studio, other, closed):
        table.open()
    closed.close()
    poor, two, again, late, elsewhere = (
        Bettor(studio, f"player-{n}", funds=1000 * (n + 1)) for n in range(5)
    )
    first = bets.submit(slip(again, tie=300))

    outcomes = bets.submit_all(
        [
            slip(elsewhere, other.round, tie=500),
            slip(poor, banker=1001),
            slip(two, player=700, banker=200),
            slip(again, tie=300),
            slip(late, closed.round, banker=100),
        ]
    )

    assert ends(outcomes) == ["Receipt", "INSUFFICIENT_FUNDS", "Receipt", "Receipt", "BETTING_CLOSED"]
    assert outcomes[3] == first
    for bettor, receipt in [(elsewhere, outcomes[0]), (two, outcomes[2])]:
        assert receipt.balance == bettor.balance
        assert [(bet.id, bet.round, bet.spot, bet.stake) for bet in receipt.bets] == [
            (bet.pk, bet.round_id, bet.spot, bet.stake) for bet in bettor.bets
        ]
    assert [bettor.net for bettor in (poor, two, again, late, elsewhere)] == [0, -900, -300, 0, -500]
    stakes = Entry.objects.filter(player=two.player, cause="stake").order_by("pk")
    assert [entry.balance_after for entry in stakes] == [1300, 1100]
    assert set(RefusedBet.objects.values_list("player", "code")) == {
        (poor.player.pk, "INSUFFICIENT_FUNDS"),
        (late.player.pk, "BETTING_CLOSED"),
    }


def test_a_batch_cannot_pass_the_tables_cap_and_a_refused_slip_uses_none_of_it(make_studio):
    studio = make_studio(max_exposure="20.00")
    one, two, three, four = (Bettor(studio, f"player-{n}") for n in range(4))
    studio.open()

    outcomes = bets.submit_all(
        [
            slip(one, player=1000),
            slip(two, player=1000, tie=300),
            slip(three, player=1000),
            slip(four, player=100),
        ]
    )

    assert ends(outcomes) == ["Receipt", "TABLE_EXPOSURE", "Receipt", "TABLE_EXPOSURE"]
    assert four.refusal(player=100) == "TABLE_EXPOSURE"


def test_debits_begin_and_are_taken_together_but_not_one_that_was_rolled_back(wallet, studio, alice):
    sam, tess, uma = map(wallet.player, ("sam", "tess", "uma"))
    studio.open()
    slips = [slip(bettor, banker=100 * n) for n, bettor in enumerate((sam, tess, uma), 1)]

    *begun, receipt = bets.submit_all([*slips, slip(alice, banker=100)])
    stored = WalletCall.objects.in_bulk()
    assert [(stored[each.pk].key, stored[each.pk].amount) for each in begun] == [
        (each.call.id, amount) for each, amount in zip(begun, (100, 200, 300), strict=True)
    ]
    assert receipt.balance == 99_900

    debits.give_up(
        begun[1].pk, tess.player.pk, client.Answer("unknown", ""), debits.unavailable(), now=studio.clock()
    )
    outcomes = bets.submit_all(
        [
            each._replace(paid=debits.Paid(step.pk, step.call.amount * 7))
            for each, step in zip(slips, begun, strict=True)
        ]
    )

    assert ends(outcomes) == ["Receipt", "WALLET_UNAVAILABLE", "Receipt"]
    assert [(each.balance, each.bets[0].stake) for each in outcomes[::2]] == [(700, 100), (2100, 300)]
    assert dict(ReportedBalance.objects.values_list("player", "amount")) == {
        sam.player.pk: 700,
        uma.player.pk: 2100,
    }


@pytest.mark.postgres
def test_statements_do_not_grow_with_a_batch_and_a_refusal_takes_no_more(studio):
    bettors = [Bettor(studio, f"player-{n}") for n in range(4)]
    studio.open()

    def statements(who, key):
        slips = [slip(each, key=key, banker=100) for each in who]
        with CaptureQueriesContext(connection) as queries:
            bets.submit_all(slips)
        return len(queries)

    statements(bettors[:1], "fills the caches")
    alone, together = statements(bettors[:1], "alone"), statements(bettors, "together")
    studio.close()

    assert alone == together == statements(bettors, "refused")
    assert (Bet.objects.count(), RefusedBet.objects.count()) == (6, 4)


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_a_batch_leaves_the_slips_whose_locks_are_taken_and_waits_for_none(studio, make_studio, alice, bob):
    closing, capped = make_studio(table="B002"), make_studio(table="B003", max_exposure="20.00")
    for table in (studio, closing, capped):
        table.open()
    carol, dave = Bettor(closing, "carol"), Bettor(capped, "dave")
    place = partial(bets.submit_all, [slip(each, player=100) for each in (alice, bob, carol, dave)])

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        ledger.lock_wallet(alice.player)
        locks.gates([closing.source_table.pk])
        locks.exposure(capped.round.pk, wait=True)
        outcomes = pool.submit(on_its_own_connection, place).result()

    assert ends(outcomes) == ["Locked", "Receipt", "Locked", "Locked"]
    assert (Bet.objects.count(), RefusedBet.objects.count()) == (1, 0)
    assert ends(place()) == ["Receipt"] * 4


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_a_refusal_keeps_the_connections_prepared_statements(studio, alice):
    def prepared():
        with connection.cursor() as cursor:
            cursor.execute("SELECT name FROM pg_prepared_statements")
            return set(cursor)

    studio.open()
    alice.bet(banker=100)
    before = prepared()

    assert alice.refusal(banker=100_000) == "INSUFFICIENT_FUNDS"
    with pytest.raises(Refusal):
        alice.withdraw(100_000)
    with transaction.atomic(), suppress(Refusal), transaction.atomic():
        alice.withdraw(100)
        alice.withdraw(100_000)

    assert before
    assert before <= prepared()
    assert alice.balance == 99_900

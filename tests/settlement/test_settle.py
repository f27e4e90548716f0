import json
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from common import push
from rounds.locked_stream import lock_stream
from settlement import public_bets, settle
from settlement.models import Currency, Entry, Tally
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE, TIE, Bettor, result_of

pytestmark = pytest.mark.both_databases

SUMMARY = {"player": 5, "banker": 6, "winner": "B", "playerPair": False, "bankerPair": False}


def test_a_bet_goes_from_the_wallet_through_the_round_and_back(studio, alice):
    studio.open()
    alice.bet(banker=1000, tie=100)
    assert alice.net == -1100

    studio.result(BANKER_SIX)

    assert alice.net == 850
    assert [(bet.status, bet.returned) for bet in alice.bets] == [("won", 1950), ("lost", 0)]
    assert [m["type"] for m in studio.pushed] == [
        "table.state",
        "shoe.start",
        "round.open",
        "round.close",
        "round.result",
    ]
    assert alice.pushed[-1]["data"]["balance"] == alice.balance
    statement = Entry.objects.exclude(balance_after=None).order_by("pk")
    assert [(row.cause, row.wallet_change, row.balance_after) for row in statement] == [
        ("deposit", 100_000, 100_000),
        ("stake", -1000, 99_000),
        ("stake", -100, 98_900),
        ("payout", 1950, 100_850),
    ]


def test_each_bet_is_rounded_down_by_itself(studio, alice):
    studio.open()
    alice.bet(banker=119)
    alice.bet(banker=119)
    studio.result(BANKER_SIX)
    assert [bet.returned for bet in alice.bets] == [232, 232]


def test_a_tie_pushes(studio, alice):
    studio.open()
    alice.bet(player=500)
    studio.result(TIE)
    assert (alice.net, alice.bets[0].status) == (0, "push")


def test_a_cancel_refunds(studio, alice):
    studio.open()
    alice.bet(player=500)
    studio.cancel()
    [bet] = alice.bets
    assert (alice.net, bet.status, bet.refund_reason, studio.round.status) == (
        0,
        "refunded",
        "cancelled",
        "cancelled",
    )


def test_an_incomplete_result_refunds_the_spots_that_it_cannot_decide(studio, alice):
    studio.open()
    alice.bet(banker=1000, perfect_pair=100)
    studio.result(SUMMARY, complete=False)
    assert [(bet.status, bet.refund_reason) for bet in alice.bets] == [
        ("won", ""),
        ("refunded", "incomplete"),
    ]


def test_a_correction_that_completes_a_result_decides_what_was_refunded(make_studio):
    studio = make_studio(trust="guarded")
    alice = Bettor(studio, "alice")
    studio.open()
    alice.bet(perfect_pair=100)
    studio.result(SUMMARY, complete=False)
    studio.correct(BANKER_SIX)
    assert (alice.net, alice.bets[0].status, alice.bets[0].refund_reason) == (-100, "lost", "")


@pytest.mark.parametrize(("spot", "balance"), [("p1_double", 1190), ("b1_double", 800)])
def test_a_double_bet_holds_three_stakes(make_studio, spot, balance):
    studio = make_studio(game="niuniu")
    alice = Bettor(studio, "alice", funds=1000)
    studio.open()
    assert alice.bet(**{spot: 100})["balance"] == 700
    studio.deal(NIUNIU, face_down=True)
    studio.result(NIUNIU)
    assert alice.balance == balance


def test_settling_twice_posts_nothing(studio, alice):
    studio.open()
    alice.bet(banker=1000, player=300)
    studio.result(BANKER_SIX)
    before = Entry.objects.count(), Tally.objects.count(), alice.balance

    with lock_stream(studio.source_table.pk, now=studio.clock()) as locked:
        settle.settle(locked, locked.stream.round, locked.stream.round.revision)

    assert (Entry.objects.count(), Tally.objects.count(), alice.balance) == before


def test_the_number_of_queries_does_not_depend_on_the_number_of_bets(studio):
    bettors = [Bettor(studio, f"player-{n}") for n in range(12)]
    counts = []
    for crowd in (bettors[:1], bettors):
        studio.open()
        for bettor in crowd:
            bettor.bet(banker=100, tie=100)
        with CaptureQueriesContext(connection) as queries:
            studio.result(BANKER_SIX)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_round_keeps_the_pay_table_that_it_opened_with(studio, alice):
    studio.open()
    alice.bet(banker=1000)
    studio.bind(banker__pays="0.9")
    studio.result(BANKER_SIX)
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    assert [bet.returned for bet in alice.bets] == [1950, 1900]


def test_the_largest_stake_at_the_longest_odds_stays_exact(make_studio):
    Currency.objects.create(code="VND", decimals=2, multiplier=Decimal(1_000_000))
    studio = make_studio(game="dragontiger", suited_tie__max="100000", suited_tie__pays="50.001")
    alice = Bettor(studio, "alice", currency="VND", funds=10**12)
    studio.open()
    alice.bet(suited_tie=10**12 - 1)
    studio.result("7S 7S")
    assert alice.bets[0].returned == (10**12 - 1) * 51_001 // 1000


def test_a_correction_is_tallied_apart_from_the_first_settlement(make_studio):
    studio = make_studio(trust="trusted")
    alice = Bettor(studio, "alice")
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    studio.correct(result_of(PLAYER_NINE))
    studio.cancel()
    tallies = Tally.objects.order_by("pk").values_list("is_correction", "bets", "staked", "revenue")
    assert list(tallies) == [(False, 1, 1000, -950), (True, 0, 0, 1950), (True, -1, -1000, -1000)]


@pytest.mark.parametrize("many", [1, 100])
def test_a_large_round_is_paid_and_announced_as_a_small_one_is(studio, monkeypatch, many):
    monkeypatch.setattr(settle, "MANY_BETS", many)
    monkeypatch.setattr(public_bets, "BETS_PER_PAGE", 3)
    monkeypatch.setattr(push.bus(), "listening", set)
    studio.open()
    players = [Bettor(studio, f"player {number}") for number in range(3)]
    for player in players:
        player.bet(banker=1000, tie=100)
    studio.result(BANKER_SIX)
    assert [player.net for player in players] == [850] * 3
    (batch,) = public_bets.settled_messages(studio.round.pk)
    told = [[bet["returned"] for bet in json.loads(message)["data"]["bets"]] for _, message in batch]
    assert told == [[1950, 0]] * 3

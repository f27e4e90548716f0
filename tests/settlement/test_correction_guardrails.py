"""Each guardrail, at its limit and just past it."""

from decimal import Decimal

import pytest

from settlement.models import Currency
from tests.support.studio import BANKER_SIX, PLAYER_NINE, Bettor, cards_of, result_of

pytestmark = pytest.mark.both_databases

ILLEGAL_DEAL = result_of(BANKER_SIX, cards=cards_of("2C 4H 3D 2S"))


@pytest.fixture
def table(make_studio):
    def lay(trust, currency="FUN"):
        studio = make_studio(trust=trust, player__max="200000", margin_ms=0)
        return studio, Bettor(studio, "alice", funds=10**12, currency=currency)

    return lay


def first_result(studio, alice, stake=1000, result=BANKER_SIX):
    studio.open()
    alice.bet(player=stake)
    studio.result(result)


def tripped(studio):
    """The cause, if the last correction went to finance."""
    return studio.dispute and studio.dispute.cause


@pytest.mark.parametrize(("trust", "limit"), [("guarded", 600), ("trusted", 86_400)])
@pytest.mark.parametrize("result", [BANKER_SIX, ILLEGAL_DEAL], ids=["settled", "held"])
@pytest.mark.parametrize("past", [0, 1])
def test_time(table, trust, limit, result, past):
    studio, alice = table(trust)
    first_result(studio, alice, result=result)
    studio.clock.advance(limit + past - 2)  # the studio takes 2 s over a correction
    studio.correct(PLAYER_NINE)
    assert f"{limit + 1:,} s" in tripped(studio) if past else not tripped(studio)


def test_time_runs_to_a_corrections_arrival_however_long_it_waits_for_a_worker(table):
    studio, alice = table("guarded")
    first_result(studio, alice)
    studio.workers_up = False
    studio.correct(PLAYER_NINE)
    studio.clock.advance(660)
    studio.work()
    assert (alice.net, tripped(studio)) == (1000, None)


@pytest.mark.parametrize(("trust", "limit"), [("guarded", 1_000_000), ("trusted", 10_000_000)])
@pytest.mark.parametrize(("result", "moves"), [(BANKER_SIX, 2), (ILLEGAL_DEAL, 1)], ids=["settled", "held"])
@pytest.mark.parametrize("past", [0, 1])
def test_money(table, trust, limit, result, moves, past):
    studio, alice = table(trust)
    first_result(studio, alice, limit // moves + past, result)
    studio.correct(PLAYER_NINE)
    assert f"{limit // 100:,}.0{moves}" in tripped(studio) if past else not tripped(studio)


def test_money_is_every_bets_change_and_not_the_net(table):
    studio, alice = table("guarded")
    studio.open()
    alice.bet(player=300_000, banker=300_000)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    assert "11,850.00" in tripped(studio)


@pytest.mark.parametrize("past", [0, 1])
def test_money_is_counted_in_base_units(table, past):
    Currency.objects.create(code="JPY", decimals=0, multiplier=Decimal(150))
    studio, alice = table("guarded", "JPY")
    first_result(studio, alice, 750_000 + past)
    studio.correct(PLAYER_NINE)
    assert bool(tripped(studio)) == past


@pytest.mark.parametrize(("trust", "limit"), [("guarded", 1), ("trusted", 3)])
def test_corrections_to_one_round(table, trust, limit):
    studio, alice = table(trust)
    first_result(studio, alice)
    for result in [PLAYER_NINE, BANKER_SIX, PLAYER_NINE, BANKER_SIX][: limit + 1]:
        assert not tripped(studio)
        studio.correct(result)
    assert f"would make {limit + 1}" in tripped(studio)


@pytest.mark.parametrize(("trust", "limit"), [("guarded", 3), ("trusted", 20)])
def test_corrections_in_an_hour(table, trust, limit):
    studio, alice = table(trust)

    def corrected(result=PLAYER_NINE):
        first_result(studio, alice)
        studio.correct(result)
        return not tripped(studio)

    assert corrected("2D 4H 3D 2S 10S"), "one that moves no money is not counted"
    assert [corrected() for _ in range(limit + 1)] == [True] * limit + [False]
    studio.clock.advance(3600)
    assert corrected()


@pytest.mark.parametrize(("trust", "balance"), [("guarded", 0), ("trusted", -2000)])
def test_a_wallet_below_zero(table, trust, balance):
    studio, alice = table(trust)
    first_result(studio, alice, result=PLAYER_NINE)
    alice.withdraw(alice.balance)
    studio.correct(BANKER_SIX)
    assert (alice.balance, bool(tripped(studio))) == (balance, trust == "guarded")
    studio.open()
    assert alice.refusal(player=100) == "INSUFFICIENT_FUNDS"


def test_a_source_can_have_its_own_limits_even_of_zero(table):
    studio, alice = table("trusted")
    studio.set_source(corrections_per_round=0)
    first_result(studio, alice)
    studio.correct(PLAYER_NINE)
    assert "the limit is 0" in tripped(studio)


def test_once_tripped_on_a_held_round_later_revisions_join_the_dispute(table):
    studio, alice = table("guarded")
    first_result(studio, alice, 1_000_001, ILLEGAL_DEAL)
    studio.correct(PLAYER_NINE)
    studio.correct("4C 5H 4D 3S")  # a tie, which would move nothing
    assert (studio.round.status, studio.dispute.code) == ("held", "GUARDRAIL")


def snapshot_mends_a_held_result(studio):
    studio.result(ILLEGAL_DEAL)
    studio.snapshot(history=[(studio.number, PLAYER_NINE)])


def result_fills_in_a_snapshots_summary(studio):
    studio.close()
    summary = {"player": 9, "banker": 5, "winner": "P", "playerPair": False, "bankerPair": False}
    studio.snapshot(history=[(studio.number, summary)])
    studio.result(PLAYER_NINE)


@pytest.mark.parametrize("revise", [snapshot_mends_a_held_result, result_fills_in_a_snapshots_summary])
def test_whatever_revises_a_rounds_money_counts_as_a_correction(table, revise):
    studio, alice = table("trusted")
    studio.set_source(corrections_per_hour=1)
    for _ in range(2):
        studio.open()
        alice.bet(big=1000)
        revise(studio)
    assert studio.notices == ["CORRECTION_APPLIED", "CORRECTION_DISPUTED"]
    assert "Corrections in an hour" in tripped(studio)


def test_a_result_that_pays_as_a_snapshots_summary_did_is_no_correction(table):
    studio, alice = table("trusted")
    studio.open()
    alice.bet(player=1000)
    result_fills_in_a_snapshots_summary(studio)
    assert (studio.notices, alice.net) == ([], 1000)

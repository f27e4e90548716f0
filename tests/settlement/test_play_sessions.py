"""A session's length and net result, and the reality check."""

import pytest

from common.times import iso_time
from settlement import operator_settings, operators
from settlement.disputes import choices, decisions
from settlement.models import PlaySession
from tests.support.api import Api, problem
from tests.support.studio import BANKER_SIX, PLAYER_NINE

pytestmark = pytest.mark.both_databases

DUE = "REALITY_CHECK_DUE"


def as_operator(bettor):
    return Api(operators.issue_key(bettor.player.operator, act=bettor.studio.act()))


def later(studio, minutes):
    """Finish the round, and open another after some minutes."""
    studio.result(BANKER_SIX)
    studio.clock.advance(minutes * 60)
    studio.open()


def test_the_net_result_counts_the_sessions_finished_bets_with_corrections_and_goodwill(studio, alice, staff):
    def session():
        answer = alice.api.read("me/session")
        return answer["started_at"], answer["net"]

    start = iso_time(studio.clock())
    studio.open()
    alice.bet(banker=1000)
    assert session() == (start, 0)
    studio.result(BANKER_SIX)
    assert session() == (start, 950)
    studio.correct(PLAYER_NINE)
    decisions.decide(
        studio.dispute,
        choice="accept",
        revision_id=studio.round.revisions.get(rev=2).pk,
        clawback=False,
        basis=choices.basis(studio.round),
        act=studio.act(staff("fiona")),
    )
    assert (alice.bets[0].status, session(), alice.net) == ("lost", (start, 950), 950)

    studio.set_source(trust="trusted")
    studio.open()
    later(studio, 25)
    alice.bet(player=300)
    studio.result(PLAYER_NINE)
    assert session() == (start, 1250)
    studio.correct(BANKER_SIX)
    assert session() == (start, 650)

    studio.open()
    later(studio, 25)
    alice.bet(player=100)
    later(studio, 25)  # nothing has read the session for 50 minutes, but the bet has kept it going
    assert session() == (start, 550)
    later(studio, 30)
    assert session() == (iso_time(studio.clock()), 0)

    alice.bet(player=100)
    later(studio, 600)
    alice.bet(player=200)  # which starts a session, though nothing reads it until later
    start = iso_time(studio.clock())
    later(studio, 5)
    assert session() == (start, -200)


def test_a_due_check_stops_bets_until_it_is_acknowledged_and_nothing_puts_it_off(studio, alice):
    operator, who = as_operator(alice), {"external_id": "alice", "currency": "FUN"}
    assert alice.api.read("me/session")["reality_check"]["due_at"] is None
    operator_settings.configure(alice.player.operator, {"reality_check_minutes": "20"}, act=studio.act())
    operator.post("operator/launch", who | {"reality_check_minutes": 10})
    due_at = alice.api.read("me/session")["reality_check"]["due_at"]
    studio.open()

    later(studio, 9)
    first = alice.bet(key="first", banker=100)
    bet_round = studio.round
    operator.post("operator/launch", who | {"reality_check_minutes": 10})
    alice.token = operator.post("operator/players/alice/tokens", {"overlap_seconds": 0}).json()["token"]
    alice.api.put("me/reality-check", {"minutes": 60})
    early = alice.api.post("me/reality-check").json()["reality_check"]
    assert early == {"minutes": 10, "operator_minutes": 10, "own_minutes": 60, "due_at": due_at}

    later(studio, 1)
    assert (alice.refusal(banker=100), alice.bet(bet_round, key="first", banker=100)) == (DUE, first)
    alice.api.post("me/reality-check")
    assert alice.refusal(banker=100) is None

    operator.post("operator/launch", who)  # which goes back to the setting
    later(studio, 15)
    assert alice.refusal(banker=100) is None
    alice.api.put("me/reality-check", {"minutes": 15})
    assert alice.refusal(banker=100) == DUE
    for minutes, refusal in {0: (400, "INVALID_REQUEST"), 16: (409, DUE), None: (409, DUE)}.items():
        assert problem(alice.api.put("me/reality-check", {"minutes": minutes})) == refusal

    later(studio, 30)  # which ends the session, so the next bet starts one
    assert alice.refusal(banker=100) is None
    later(studio, 15)
    assert alice.refusal(banker=100) == DUE

    studio.result(BANKER_SIX)
    alice.withdraw(alice.balance)
    assert (operator.delete("operator/players/alice").status_code, PlaySession.objects.count()) == (204, 0)


def test_a_due_check_comes_before_a_debit_and_never_undoes_one(studio, wallet):
    async def slowly(body):
        studio.clock.advance(2)
        return wallet.apply("debit", body)

    sam = wallet.player("sam")
    sam.api.put("me/reality-check", {"minutes": 1})
    studio.clock.advance(59)
    studio.open()
    wallet.faults["debit"] = slowly

    assert [sam.refusal(banker=100), sam.refusal(banker=100)] == [None, DUE]
    assert (len(wallet.calls("debit")), wallet.balances["sam"]) == (1, 99_900)

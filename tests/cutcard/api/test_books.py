import json
import sys
from datetime import UTC, datetime
from functools import partial

import httpx
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from settlement.disputes import choices, decisions
from settlement.models import Currency, Dispute, Operator, Tally
from tests.support import manual
from tests.support.api import problem
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE, TIE, Bettor

pytestmark = pytest.mark.both_databases


@pytest.fixture
def decide(staff):
    def decide(studio, choice, dispute=None, **more):
        revision = studio.round.revisions.latest("pk")
        act, basis = studio.act(staff("fay"), "For staff only."), choices.basis(studio.round)
        decisions.decide(
            dispute or studio.dispute, choice=choice, revision_id=revision.pk, basis=basis, act=act, **more
        )

    return decide


@pytest.fixture
def reconcile(operator, monkeypatch, capsys):
    """Run the manual's script for a day, and return its totals and its verdict."""

    def answer(request):
        response = operator.get(str(request.url))
        return httpx.Response(response.status_code, content=response.content)

    def run(day):
        monkeypatch.setattr(sys, "argv", ["reconcile.py", "http://testserver", day])
        exec(manual.program("operators.md"), {})
        *totals, verdict = capsys.readouterr().out.splitlines()
        return [tuple(json.loads(total).values()) for total in totals], verdict

    monkeypatch.setenv("KEY", operator.token)
    monkeypatch.setattr(httpx, "Client", partial(httpx.Client, transport=httpx.MockTransport(answer)))
    return run


def test_a_bet_comes_again_with_each_change_and_only_then(studio, alice, operator, rival, decide):
    stranger = Bettor(studio, "stranger", operator="Rival")
    cursor = 0

    def news():
        nonlocal cursor
        rows, page = [], {"next": f"operator/bets?limit=2&after={cursor}"}
        while page["next"]:
            page = operator.read(page["next"])
            rows += page["results"]
        cursor = page["cursor"]
        return rows

    def states(rows):
        return sorted((row["spot"], row["status"], row["returned"], row["refund_reason"]) for row in rows)

    studio.open()
    receipt = alice.bet(banker=1000, tie=100, banker_pair=100)
    stranger.bet(player=100)
    where = {"external_id": "alice", "currency": "FUN", "game": "baccarat", "table": "B001"}
    placed = [bet | where | {"round_key": studio.key, "settled_at": None} for bet in receipt["bets"]]
    assert (news(), news()) == (placed, [])

    studio.result(BANKER_SIX)
    settled = news()
    assert states(settled) == [
        ("banker", "won", 1950, None),
        ("banker_pair", "lost", 0, None),
        ("tie", "lost", 0, None),
    ]
    assert {row["settled_at"] for row in settled} == {studio.clock.stamp()}

    studio.correct(TIE)
    assert news() == []  # it waits for finance
    decide(studio, "accept")
    corrected = news()
    assert states(corrected) == [("banker", "push", 1000, None), ("tie", "won", 900, None)]

    studio.cancel()
    decide(studio, "void")
    voided = news()
    assert states(voided) == [  # the push too, though it moves no money
        ("banker", "refunded", 1000, "cancelled"),
        ("banker_pair", "refunded", 100, "cancelled"),
        ("tie", "refunded", 100, "cancelled"),
    ]

    assert operator.read("operator/bets")["results"] == placed + settled + corrected + voided
    theirs = rival.read("operator/bets")["results"]
    assert [(row["external_id"], row["status"]) for row in theirs] == [
        ("stranger", status) for status in ("open", "lost", "push", "refunded")
    ]


def test_the_manuals_script_reconciles_each_day_in_the_operators_zone(
    make_studio, clock, operator, rival, decide, reconcile
):
    # Clocks in Malta go back on 25 October 2026, so that day runs from 22:00 UTC to 23:00 UTC.
    clock.now = datetime(2026, 10, 24, 21, 59, 55, 999_900, UTC)
    Operator.objects.filter(name="Casino").update(time_zone="Europe/Malta", sandbox=True)
    Currency.objects.create(code="EUR")
    baccarat, niuniu = make_studio(), make_studio(game="niuniu", table="N1")
    alice, euan = Bettor(baccarat, "alice"), Bettor(baccarat, "euan", currency="EUR")
    baccarat.open()
    alice.bet(banker=1000)
    euan.bet(player=500)
    Bettor(baccarat, "stranger", operator="Rival").bet(player=700)
    niuniu.open()
    [double] = alice.bet(niuniu.round, p2_double=100)["bets"]
    clock.advance(2)
    baccarat.result(BANKER_SIX)  # in the last millisecond of the 24th
    niuniu.result(NIUNIU)
    assert double["held"] > double["stake"]

    saturday = [("EUR", "baccarat", 1, 500, 0, 500), ("FUN", "baccarat", 1, 1000, 1950, -950)]
    assert reconcile("2026-10-24") == (saturday, "2026-10-24 agrees with the summary, and is still open.")

    clock.now = datetime(2026, 10, 25, 22, 59, tzinfo=UTC)
    baccarat.correct(PLAYER_NINE)
    decide(baccarat, "accept", clawback=False)  # Alice keeps her winnings, as goodwill
    clock.advance(60)
    baccarat.cancel()
    decide(baccarat, "void")

    assert reconcile("2026-10-24") == (saturday, "2026-10-24 agrees with the summary, and is closed.")
    assert reconcile("2026-10-25")[0] == [
        ("EUR", "baccarat", 0, 0, 1000, -1000),
        ("FUN", "baccarat", 0, 0, 0, 0),
        ("FUN", "niuniu", 1, 100, -100, 200),
    ]
    assert reconcile("2026-10-26")[0] == [
        ("EUR", "baccarat", -1, -500, -1000, 500),
        ("FUN", "baccarat", -1, -1000, -1000, 0),
    ]
    clock.now = datetime(2026, 10, 25, 23, 4, 59, tzinfo=UTC)
    assert not operator.read("operator/summary?day=2026-10-25")["closed"]
    clock.advance(1)
    assert operator.read("operator/summary?day=2026-10-25")["closed"]
    assert rival.read("operator/summary?day=2026-10-24") == {
        "day": "2026-10-24",
        "time_zone": "UTC",
        "closed": True,
        "results": [
            {"currency": "FUN", "game": "baccarat", "bets": 1, "staked": 700, "returned": 0, "revenue": 700}
        ],
    }

    miscounted = Tally.objects.filter(currency="EUR").earliest("pk")
    miscounted.pk, miscounted.revenue = None, 0
    miscounted.save()
    with pytest.raises(SystemExit, match="'bets': -1, 'staked': -500"):
        reconcile("2026-10-24")


def test_a_summary_needs_a_real_day(operator):
    for day in ["", "null", "today", "2026-02-30", "20260203", "2026-W06-2", "9999-12-31", "0001-01-01"]:
        assert problem(operator.get(f"operator/summary?day={day}")) == (400, "INVALID_REQUEST")


def test_an_operator_reads_its_players_contests_and_nothing_meant_for_staff(
    studio, alice, operator, rival, decide
):
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    alice.api.post(f"rounds/{studio.round.pk}/disputes", {"message": "I saw a four."})
    decide(studio, "keep")
    decide(studio, "keep", Dispute.objects.get(player=alice.player), answer="It was a ten.")

    [contest] = operator.read("operator/disputes")["results"]
    assert contest == alice.api.read("me/disputes")["results"][0] | {"external_id": "alice"}
    assert (contest["message"], contest["answer"]) == ("I saw a four.", "It was a ten.")
    assert rival.read("operator/disputes")["results"] == []


def test_an_operator_lists_its_players_with_their_exclusions(alice, bob, operator, rival, clock):
    alice.api.post("me/exclusion", {"days": 1})

    pages = list(operator.pages("operator/players?limit=1"))
    assert [(row["external_id"], row["balance"], row["excluded_until"]) for [row] in pages] == [
        ("bob", 100_000, None),
        ("alice", 100_000, clock.stamp(24 * 60 * 60)),
    ]
    assert rival.read("operator/players")["results"] == []


def test_a_transfers_row_has_its_key(studio, alice, operator):
    operator.post("operator/players/alice/transfers", {"amount": -5}, key="cash-out 7")
    studio.open()
    alice.bet(banker=100)

    rows = operator.read("operator/transactions")["results"]
    assert [row["key"] for row in rows] == ["funds", "cash-out 7", None]


def test_a_longer_page_takes_no_more_queries(studio, operator):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for route in ("bets", "transactions", "disputes", "players"):
                assert operator.read(f"operator/{route}")["results"]
        return len(captured)

    counts = []
    for name in ("alice", "bob"):
        player = Bettor(studio, name)
        studio.open()
        player.bet(banker=100)
        studio.result(BANKER_SIX)
        player.api.post(f"rounds/{studio.round.pk}/disputes", {"message": "Why?"})
        counts.append(queries())
    assert counts[0] == counts[1]

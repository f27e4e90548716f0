"""Every cell of the trust table. Alice has 10.00 on the banker, who wins the first result."""

from copy import copy

import pytest
from django.db import transaction

from cutcard import pipeline
from rounds import public_state
from rounds.feed import inbox
from settlement import audit
from settlement.disputes import cases, choices, decisions
from settlement.models import Dispute
from tests.support.studio import BANKER_SIX, PLAYER_NINE, TIE, Bettor, cards_of, result_of

LEVELS = ("manual", "guarded", "trusted")
WRONG_SUMMARY = result_of(BANKER_SIX, winner="P")
ILLEGAL_DEAL = result_of(BANKER_SIX, cards=cards_of("2C 4H 3D 2S"))
SUMMARY = {name: value for name, value in result_of(BANKER_SIX).items() if name != "cards"}
EXTRA_CARD = result_of(BANKER_SIX, cards=cards_of(f"{BANKER_SIX} KD"))
BANKER_SIX_OTHER_SUIT = "2D 4H 3D 2S 10S"

# What becomes of the round, of Alice's money, and whether finance is asked.
WON = ("settled", 950, False)
LOST = ("settled", -1000, False)
REFUNDED = ("cancelled", 0, False)
HELD = ("held", -1000, True)
WON_BUT_DISPUTED = ("settled", 950, True)
REFUNDED_BUT_DISPUTED = ("cancelled", 0, True)


@pytest.fixture
def table(make_studio, staff):
    def lay(trust, *, bets=True):
        studio = make_studio(trust=trust)
        studio.alice, studio.finance = Bettor(studio, "alice"), staff("finance")
        studio.open()
        if bets:
            studio.alice.bet(banker=1000)
        return studio

    return lay


def standing(studio):
    assert studio.round.disputed == bool(studio.dispute)
    return studio.round.status, studio.alice.net, studio.round.disputed


def decide(studio, choice, dispute=None):
    act = studio.act(by=studio.finance)
    decisions.decide(dispute or studio.dispute, choice=choice, basis=choices.basis(studio.round), act=act)


def play(*steps):
    def run(studio):
        for method, *args in steps:
            decide(studio, *args) if method == "decide" else getattr(studio, method)(*args)

    return run


TRUST_TABLE = {
    "a consistent first result": (play(("result", BANKER_SIX)), WON, WON, WON),
    "a cancel before settlement": (play(("cancel",)), REFUNDED, REFUNDED, REFUNDED),
    "a wrong summary": (play(("result", WRONG_SUMMARY)), HELD, HELD, WON),
    "an illegal deal": (play(("result", ILLEGAL_DEAL)), HELD, HELD, HELD),
    "a result against a card": (play(("card", "P1", "KS"), ("result", BANKER_SIX)), HELD, HELD, HELD),
    "a snapshot's history": (play(("close",), ("snapshot", "idle", [(1, BANKER_SIX)], 3)), HELD, HELD, WON),
    "a gap while betting": (play(("snapshot", "idle", [(1, BANKER_SIX)], 3)), HELD, HELD, HELD),
    "a gap while betting, then the result": (
        play(("snapshot", "closed", [], 3), ("result", BANKER_SIX)),
        *(HELD, HELD, HELD),
    ),
    "a gap while betting, then a cancel": (
        play(("snapshot", "closed", [], 3), ("cancel",)),
        *(REFUNDED, REFUNDED, REFUNDED),
    ),
    "a gap, and still betting": (play(("snapshot", "betting", [], 3), ("result", BANKER_SIX)), WON, WON, WON),
    "a correction": (play(("result", BANKER_SIX), ("correct", PLAYER_NINE)), WON_BUT_DISPUTED, LOST, LOST),
    "a cancel after settlement": (
        play(("result", BANKER_SIX), ("cancel",)),
        *(WON_BUT_DISPUTED, REFUNDED, REFUNDED),
    ),
    "an inconsistent correction": (
        play(("result", BANKER_SIX), ("correct", result_of(PLAYER_NINE, winner="B"))),
        *[WON_BUT_DISPUTED] * 3,
    ),
    "a correction that repeats a held result": (
        play(("card", "P1", "KS"), ("result", BANKER_SIX), ("correct", BANKER_SIX)),
        *(HELD, HELD, HELD),
    ),
    "a correction that repeats it without the cards": (
        play(("card", "P1", "KS"), ("result", BANKER_SIX), ("correct", SUMMARY, False)),
        *(HELD, HELD, HELD),
    ),
    "a correction that drops a card": (play(("result", EXTRA_CARD), ("correct", BANKER_SIX)), HELD, WON, WON),
    "a correction that repeats a conflict": (
        play(("result", ILLEGAL_DEAL), ("result", BANKER_SIX), ("correct", BANKER_SIX)),
        *(HELD, WON, WON),
    ),
    "a result after a cancel": (play(("cancel",), ("result", BANKER_SIX)), *[REFUNDED_BUT_DISPUTED] * 3),
    "a push after a cancel": (play(("cancel",), ("result", TIE)), *[REFUNDED_BUT_DISPUTED] * 3),
    "a correction after a cancel": (play(("cancel",), ("correct", BANKER_SIX)), *[REFUNDED_BUT_DISPUTED] * 3),
    "a correction after finance": (
        play(("result", BANKER_SIX), ("correct", ILLEGAL_DEAL), ("decide", "keep"), ("correct", PLAYER_NINE)),
        *[WON_BUT_DISPUTED] * 3,
    ),
    "a result after finance": (
        play(("close",), ("wait", 700), ("decide", "void"), ("result", BANKER_SIX)),
        *[REFUNDED_BUT_DISPUTED] * 3,
    ),
    "no result": (play(("close",), ("wait", 600)), HELD, HELD, HELD),
    "no result yet": (play(("close",), ("wait", 590)), *[("closed", -1000, False)] * 3),
    "the missing result": (play(("close",), ("wait", 700), ("result", BANKER_SIX)), WON, WON, WON),
    "the result after a snapshot": (
        play(("close",), ("snapshot", "idle", [(1, BANKER_SIX)]), ("result", BANKER_SIX)),
        *(WON, WON, WON),
    ),
    "a cancel of a held round": (play(("result", ILLEGAL_DEAL), ("cancel",)), REFUNDED, REFUNDED, REFUNDED),
    "a correction of a held round": (play(("result", ILLEGAL_DEAL), ("correct", BANKER_SIX)), HELD, WON, WON),
    "a correction with no result": (play(("correct", BANKER_SIX)), HELD, WON, WON),
    "a correction that moves nothing": (
        play(("result", BANKER_SIX), ("correct", BANKER_SIX_OTHER_SUIT)),
        *(WON, WON, WON),
    ),
    "a good correction after a bad one": (
        play(("result", BANKER_SIX), ("correct", ILLEGAL_DEAL), ("correct", PLAYER_NINE)),
        *[WON_BUT_DISPUTED] * 3,
    ),
}


@pytest.mark.parametrize("level", range(3), ids=LEVELS)
def test_the_trust_table(table, clock, level):
    """Each row starts from the same bet on the same round, and is undone afterwards."""
    studio, start = table(LEVELS[level]), clock.now
    for row, (story, *fates) in TRUST_TABLE.items():
        print(row)  # which pytest shows if the row fails
        with transaction.atomic():
            story(copy(studio))
            assert standing(studio) == fates[level], row
            assert list(audit.differences()) == [], row
            transaction.set_rollback(True)
        clock.now = start


@pytest.mark.parametrize(("lost", "phase", "fate"), [(0, "idle", WON), (6, "idle", HELD), (6, "result", WON)])
def test_after_a_gap_a_history_that_names_no_shoe_may_be_the_next_shoes(table, lost, phase, fate):
    studio = table("trusted")
    studio.close()
    studio.snapshot(phase, [(1, BANKER_SIX)], lost=lost, shoe=None)
    assert standing(studio) == fate


@pytest.mark.parametrize("first", ["round.close", "something.new", "card"])
def test_a_restart_may_hide_when_betting_ended(table, first):
    studio = table("trusted")
    inbox.restart(studio.source_table.pk, act=studio.act())
    studio.seq = 0
    studio.stop(first)
    studio.result(BANKER_SIX)
    assert (standing(studio), studio.dispute.code) == (HELD, "CUTOFF_UNKNOWN")


def test_a_held_round_shows_no_result_and_the_table_plays_on(table):
    studio = table("manual")
    studio.result(WRONG_SUMMARY)
    assert (studio.pushed[-1]["type"], public_state.round_view(studio.round).result) == ("round.held", None)
    studio.open()
    assert studio.alice.refusal(banker=100) is None


def test_settling_by_the_cards_shows_what_they_say_and_raises_an_incident(table):
    studio = table("trusted")
    studio.result(WRONG_SUMMARY)
    assert (studio.round.outcome, studio.incidents) == (result_of(BANKER_SIX), ["RESULT_INCONSISTENT"])


def test_with_no_bets_a_correction_applies_at_any_level(table):
    studio = table("manual", bets=False)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    assert (studio.round.outcome["winner"], studio.round.rev, Dispute.objects.count()) == ("P", 2, 0)


def test_with_no_bets_an_inconsistent_result_is_only_an_incident(table):
    studio = table("manual", bets=False)
    studio.result(WRONG_SUMMARY)
    assert (standing(studio), studio.incidents) == (("held", 0, False), ["RESULT_INCONSISTENT"])


def test_an_open_dispute_takes_in_even_a_correction_that_moves_nothing(table):
    studio = table("manual")
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    studio.correct(BANKER_SIX_OTHER_SUIT)
    assert (studio.round.rev, len(Dispute.objects.get().cause.splitlines())) == (1, 2)


def test_a_contest_never_delays_a_correction(table):
    studio = table("guarded")
    studio.result(BANKER_SIX)
    cases.contest(studio.alice.player, studio.round, message="I saw a nine.", now=studio.clock())
    studio.correct(PLAYER_NINE)
    assert standing(studio) == LOST


@pytest.mark.parametrize(
    ("trust", "notices"),
    [("guarded", ["CORRECTION_APPLIED"]), ("manual", ["CORRECTION_DISPUTED", "CORRECTION_DECIDED"])],
)
def test_the_source_hears_what_became_of_its_correction(table, trust, notices):
    studio = table(trust)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    if studio.dispute:
        decide(studio, "keep")
    assert studio.notices == notices


def test_players_are_told_of_a_correction(table):
    studio = table("guarded")
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    told = [message["data"] for message in studio.alice.pushed if message["type"] == "bets.settled"]
    assert [(data["bets"][0]["status"], data["balance"]) for data in told] == [
        ("won", 100_950),
        ("lost", 99_000),
    ]
    assert studio.pushed[-1]["type"] == "round.correct"


def test_a_snapshot_never_overwrites_a_result_that_bets_were_settled_on(table):
    studio = table("trusted")
    studio.result(BANKER_SIX)
    for _ in range(2):
        studio.snapshot(history=[(1, PLAYER_NINE)])
    assert (standing(studio), studio.notices) == (WON, ["REVISION_CONFLICT"])


def test_a_result_that_is_waiting_for_a_worker_is_not_missing(table):
    studio = table("manual")
    studio.close()
    studio.workers_up = False
    studio.result(BANKER_SIX)
    studio.wait(700)
    pipeline.sweep(studio.clock())
    assert studio.round.status == "closed"


@pytest.mark.parametrize(
    ("unnamed", "lost", "gap", "goes_on"),
    [
        (["round", "roundKey"], 0, False, True),
        (["round", "roundKey"], 9, False, False),
        (["round", "roundKey"], 0, True, False),
        (["round"], 9, True, True),
        (["roundKey"], 9, True, True),
    ],
)
def test_after_a_gap_betting_goes_on_only_if_the_snapshot_names_the_round(table, unnamed, lost, gap, goes_on):
    """Otherwise it may be the next round that is betting, and this one's cards that were lost."""
    studio = table("trusted")
    studio.snapshot("betting", lost=lost, gap=gap, **dict.fromkeys(unnamed))
    assert studio.alice.refusal(banker=1000) == (None if goes_on else "BETTING_CLOSED")
    assert studio.round.status == ("betting" if goes_on else "held")

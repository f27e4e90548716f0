from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from cutcard.simulator.faults import Fault
from cutcard.simulator.script import Script
from rounds.games import GAMES
from rounds.games.base import Dealt, Rules

START = datetime(2026, 9, 24, 3, tzinfo=UTC)
every_game = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)


def play(game=GAMES["baccarat"], **options):
    return list(Script(game, "T1", **{"seed": 1, "rounds": 1} | options).events(START))


def of_type(events, *types):
    return [event for event in events if event["type"] in types]


def verdicts(game, events):
    """What the rules make of each round's revisions, given its card events."""
    dealt, judged = defaultdict(list), defaultdict(list)
    for event in of_type(events, "card", "round.result", "round.correct"):
        key, data = event["roundKey"], event["data"]
        if event["type"] == "card":
            dealt[key].append(Dealt(data["pos"], data["card"]))
            continue
        result = game.read(data["result"], complete=data["complete"])
        facts = {"complete": data["complete"], "dealt": dealt[key], "correction": data["rev"] > 1}
        judged[key].append(game.judge(result, rules=Rules(), **facts))
    return list(judged.values())


@every_game
def test_an_honest_table_deals_consistent_rounds_from_shoe_to_shoe(game):
    events = play(game, rounds=100)
    assert [[verdict.problem for verdict in round_] for round_ in verdicts(game, events)] == [[None]] * 100
    assert all(after["prev"] == before["seq"] for before, after in pairwise(events))
    assert len({event["shoe"] for event in of_type(events, "shoe.start")}) == 2

    (end,) = of_type(events, "shoe.end")
    (last,) = (event for event in of_type(events, "round.open") if event["data"]["lastInShoe"])
    assert (last["shoe"], last["round"]) == (end["shoe"], end["data"]["rounds"])


@pytest.mark.parametrize("pace", [1, 0.1])
def test_betting_closes_when_the_countdown_says_at_any_pace(pace):
    opened, closed = of_type(play(bet_seconds=7, pace=pace), "round.open", "round.close")
    assert closed["ts"] == opened["data"]["closesAt"]
    assert datetime.fromisoformat(closed["ts"]) - datetime.fromisoformat(opened["ts"]) == timedelta(seconds=7)


def test_niuniu_is_dealt_face_down_and_revealed_banker_last():
    events = play(GAMES["niuniu"])
    assert [event["data"].get("faceDown") for event in of_type(events, "card")] == [None] + [True] * 20
    assert [event["data"]["hands"] for event in of_type(events, "reveal")] == [["P1"], ["P2"], ["P3"], ["B"]]


def test_a_seed_replays_the_table_and_no_seed_does_not():
    assert play(rounds=30, faults=True) == play(rounds=30, faults=True)
    assert play(rounds=5) != play(rounds=5, seed=2)
    assert play(rounds=5, seed=None) != play(rounds=5, seed=None)


@every_game
@pytest.mark.parametrize("fault", [Fault.INCONSISTENT, Fault.WRONG_WINNER])
def test_a_correction_restores_the_honest_result_and_changes_the_winner(game, fault):
    faulty = play(game, rounds=20, forced=dict.fromkeys(range(1, 21), fault))
    for (truth,), (first, second) in zip(
        verdicts(game, play(game, rounds=20)), verdicts(game, faulty), strict=True
    ):
        assert second == truth
        assert (first.problem is not None) == (fault is Fault.INCONSISTENT)
    for pair in zip(of_type(faulty, "round.result"), of_type(faulty, "round.correct"), strict=True):
        said, mended = (game.describe(game.read(each["data"]["result"], complete=True)) for each in pair)
        assert said != mended


@every_game
@pytest.mark.parametrize("fault", [Fault.MISREAD, Fault.INCOMPLETE, Fault.UNKNOWN, Fault.REOPEN, Fault.PAUSE])
def test_a_harmless_fault_shows_in_the_log_and_leaves_results_consistent(game, fault):
    events = play(game, rounds=10, forced=dict.fromkeys(range(1, 11), fault))
    assert events != play(game, rounds=10)
    assert [any(verdict.problem for verdict in round_) for round_ in verdicts(game, events)] == [False] * 10


@pytest.mark.parametrize(
    ("fault", "endings"),
    [
        (Fault.CANCEL_BEFORE_RESULT, ["round.cancel"]),
        (Fault.CANCEL_AFTER_RESULT, ["round.result", "round.cancel"]),
    ],
)
def test_a_cancel_comes_before_or_after_the_result(fault, endings):
    assert [
        each["type"] for each in of_type(play(forced={1: fault}), "round.result", "round.cancel")
    ] == endings


def test_a_cue_spoils_the_next_round_alone():
    script = Script(GAMES["baccarat"], "T1", seed=1, rounds=4)
    events = script.events(START)
    next(event for event in events if event.get("round") == 2)
    script.queue_fault(Fault.WRONG_WINNER)
    assert [event["round"] for event in of_type(events, "round.correct")] == [3]

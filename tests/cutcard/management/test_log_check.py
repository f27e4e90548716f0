"""`cutcard check`."""

import json
from datetime import UTC, datetime

import pytest

from common.json_files import documents
from cutcard.management.log_check import LogCheck
from cutcard.simulator.faults import Fault
from cutcard.simulator.script import Script
from rounds.games import GAMES
from rounds.table_settings import BadSetting
from tests.support.events import every_event, example, log_of
from tests.support.studio import result_of

FIVE_FACES = "7H  KS QD JC JS KH  4C 6D 10S 9C 10H  2D 8S QC AH 2C  7D 3H KD 5C 5D"


def errors(log, **changes):
    answers = LogCheck(changes).play(documents(log.encode()))
    return [
        (each.line, fault.code)
        for each in answers
        if each.is_error
        for fault in [each.ack.error, *each.notices]
        if fault
    ]


@pytest.mark.parametrize("game", GAMES)
def test_it_says_what_a_live_table_is_told(make_studio, clock, game):
    script = Script(GAMES[game], "T1", seed=2, rounds=4, forced={1: Fault.INCONSISTENT, 3: Fault.INVALID})
    events = list(script.events(clock(), last_seq=1))
    studio, live = make_studio(game=game, table="T1"), []
    for event in events:
        clock.now = datetime.fromisoformat(event["ts"])
        live += studio.post(event)
    answers = LogCheck({}).play(documents(json.dumps(events).encode()))
    assert [(each.ack.status, each.ack.error and each.ack.error.message) for each in answers] == [
        (ack["status"], ack.get("error", {}).get("message")) for ack in live
    ]
    assert (
        [notice.code for each in answers for notice in each.notices]
        == studio.notices
        == ["CORRECTION_APPLIED"]
    )


def test_old_logs_of_honest_tables_joined_end_to_end_have_no_error(db):
    start = datetime(2020, 1, 1, tzinfo=UTC)
    events = [
        event for game in GAMES.values() for event in Script(game, game.name, seed=1, rounds=2).events(start)
    ]
    assert (
        errors(
            "\n".join(['{"type": "heartbeat", "ts": "2020-01-01T00:00:00.000Z"}', *map(json.dumps, events)])
        )
        == []
    )


def test_a_notice_is_put_on_the_line_that_caused_it(db):
    log = log_of(*(example(type, "baccarat") for type in ("round.open", "card", "round.result")), "{oops")
    assert errors(log) == [(3, "RESULT_INCONSISTENT"), (4, "INVALID_JSON")]


@pytest.mark.parametrize(
    ("changes", "found"), [({}, [(1, "RESULT_INCONSISTENT")]), ({"special_hands": "true"}, [])]
)
def test_settings_are_the_tables(db, changes, found):
    event = example("round.result")
    event["data"]["result"] = result_of(FIVE_FACES, "niuniu", special_hands=True)
    assert errors(log_of(event), **changes, **{"tie.max": "5"}) == found


@pytest.mark.parametrize("changes", [{"margin": "5"}, {"margin_ms": "soon"}])
def test_a_wrong_setting_is_refused_before_any_event(changes):
    with pytest.raises(BadSetting):
        LogCheck(changes)


@pytest.mark.parametrize("ts", ["0001-01-01T00:00:00.000Z", "9999-12-31T23:59:59.999Z"])
def test_the_ends_of_the_calendar_and_odd_names_crash_nothing(db, ts):
    log = log_of(*(event | {"ts": ts, "table": ".."} for event in every_event(["niuniu"])))
    assert len(LogCheck({}).play(documents(log.encode()))) == 13

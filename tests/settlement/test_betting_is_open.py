"""Whether betting is open is defined once in Python and once in SQL, and the two agree."""

from datetime import timedelta
from itertools import product

import pytest

from rounds.betting_window import BettingState, Closed
from rounds.locked_stream import lock_stream
from rounds.models import Inbox, Round, Status
from settlement import sql
from tables.models import Pause, Source
from tables.models.sources import SILENT_AFTER

TICK = timedelta(microseconds=1)
pytestmark = pytest.mark.both_databases


def reasons_in_python(stream_id, now):
    with lock_stream(stream_id, now=now) as locked:
        state = BettingState.of(locked.stream.round, locked.inbox, locked.source, paused=locked.paused)
    return state.why_closed(now)


def is_open_in_sql(round_id, now):
    return bool(sql.run_prepared("open_round", round=round_id, now=now, silent_since=now - SILENT_AFTER))


def test_they_agree_on_both_sides_of_every_limit(studio):
    studio.open()
    round_, now, limit = studio.round, studio.clock(), studio.source.max_skew_ms
    position, answers = round_.open_position, set()
    for status, cutoff, gate, skew_ms, heard_at in product(
        [Status.BETTING, Status.CLOSED],
        [now, now + TICK],
        [position, position + 1, None],
        [-limit - 1, limit, limit + 1],
        [None, now - SILENT_AFTER, now - SILENT_AFTER + TICK],
    ):
        Round.objects.update(status=status, cutoff=cutoff)
        Inbox.objects.update(open_position=gate)
        Source.objects.update(skew_ms=skew_ms, heard_at=heard_at)
        reasons = reasons_in_python(round_.source_table_id, now)
        assert is_open_in_sql(round_.pk, now) == (not reasons), (status, cutoff, gate, skew_ms, heard_at)
        answers.add(reasons)
    assert answers >= {Closed(0), *~Closed.PAUSED}  # open, and closed for each reason alone


@pytest.mark.parametrize("missing", ["cutoff", "open_position"])
def test_they_agree_on_a_round_that_never_opened(studio, missing):
    studio.open()
    Round.objects.update(status=Status.CLOSED, **{missing: None})
    round_, now = studio.round, studio.clock()
    assert reasons_in_python(round_.source_table_id, now) & ~Closed.NOT_BETTING
    assert not is_open_in_sql(round_.pk, now)


@pytest.mark.parametrize(
    ("what", "stops"),
    [("all", True), ("table", True), ("source", True), ("other table", False), ("other source", False)],
)
def test_they_agree_on_which_pauses_stop_a_round(studio, make_studio, what, stops):
    other = make_studio(table="B002")
    studio.open()
    round_, now = studio.round, studio.clock()
    paused = {
        "all": {},
        "table": {"table": studio.table},
        "source": {"source": studio.source},
        "other table": {"table": other.table},
        "other source": {"source": other.source},
    }
    Pause.objects.create(reason="A test.", at=now, **paused[what])
    assert reasons_in_python(round_.source_table_id, now) == (Closed.PAUSED if stops else Closed(0))
    assert is_open_in_sql(round_.pk, now) != stops

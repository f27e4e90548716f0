import time
import traceback
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection

from common import deadlines
from common.outages import LockTimedOut
from cutcard import pipeline, tasks
from rounds import betting, crashing_events, lifecycle
from rounds.feed import wakeups
from rounds.models import Stream
from settlement import overdue_rounds, settle, sql
from tests.support.servers import wait_for
from tests.support.studio import BANKER_SIX

pytestmark = pytest.mark.both_databases


@pytest.fixture
def rung(monkeypatch):
    rung = []
    monkeypatch.setattr(wakeups, "wake_workers", rung.extend)
    return rung


def stream_of(studio):
    return Stream.objects.get(pk=studio.source_table.pk)


def test_a_backlog_takes_effect_in_order_and_once(studio, alice, clock):
    studio.open()
    alice.bet(banker=1000)
    studio.workers_up = False
    studio.deal(BANKER_SIX)
    studio.result(BANKER_SIX)
    studio.open()

    for _ in range(2):
        pipeline.drain(studio.source_table.pk, clock)

    assert (alice.net, studio.round.status, stream_of(studio).applied) == (950, "betting", studio.seq)


def test_a_round_is_settled_wholly_or_not_at_all(studio, alice, clock, monkeypatch):
    studio.open()
    alice.bet(banker=1000)
    studio.workers_up = False
    studio.result(BANKER_SIX)
    run = sql.run_prepared

    def lose_the_database(name, **params):
        if name == settle.STEPS[-1]:
            raise OperationalError
        return run(name, **params)

    with monkeypatch.context() as patch:
        patch.setattr(sql, "run_prepared", lose_the_database)
        with pytest.raises(OperationalError):
            pipeline.drain(studio.source_table.pk, clock)
    assert (alice.net, stream_of(studio).parked_at, studio.pushed[-1]["type"]) == (-1000, None, "round.open")

    pipeline.drain(studio.source_table.pk, clock)
    assert alice.net == 950


@pytest.mark.parametrize(("crashes", "parked"), [(3, False), (4, True)])
def test_an_event_that_crashes_is_retried_and_those_before_it_apply(
    studio, clock, monkeypatch, crashes, parked
):
    studio.workers_up = False
    studio.open()
    studio.close()
    apply, left = lifecycle.apply, [ZeroDivisionError()] * crashes

    def crash_on_close(locked, event):
        if event.type == "round.close" and left:
            raise left.pop()
        return apply(locked, event)

    monkeypatch.setattr(lifecycle, "apply", crash_on_close)
    pipeline.drain(studio.source_table.pk, clock)

    stream = stream_of(studio)
    assert (bool(stream.parked_at), stream.applied) == (parked, studio.seq - parked)
    assert (studio.incidents, studio.round.status) == (["EVENT_PARKED"] * parked, "closed")


def test_the_sweeper_wakes_only_streams_that_were_forgotten_or_have_run_out(make_studio, clock, rung):
    forgotten, run_out, betting, fresh = (make_studio(table=f"B{n}") for n in range(4))
    forgotten.workers_up = fresh.workers_up = False
    forgotten.open()
    run_out.open(3)
    betting.open(20)
    clock.advance(2)
    fresh.open()
    rung.clear()

    pipeline.sweep(clock())

    assert sorted(rung) == [forgotten.source_table.pk, run_out.source_table.pk]


def test_a_long_backlog_gives_way_to_other_streams(studio, clock, rung, monkeypatch):
    monkeypatch.setattr(pipeline, "EVENTS_PER_STEP", 1)
    studio.workers_up = False
    studio.post(*(studio.event("something.new") for _ in range(pipeline.STEPS_PER_TURN + 1)))
    rung.clear()

    pipeline.drain(studio.source_table.pk, clock)

    assert (stream_of(studio).applied, rung) == (studio.seq - 1, [studio.source_table.pk])


def test_a_round_that_cannot_be_held_parks_its_stream_and_delays_no_other(make_studio, clock, monkeypatch):
    studios = [make_studio(table=f"B{n}") for n in range(3)]
    for studio in studios:
        studio.open()
        studio.close()
    broken, hold = studios[1], overdue_rounds.hold_overdue

    def crash_at_one_table(locked, round_):
        if round_ == broken.round:
            raise ZeroDivisionError
        hold(locked, round_)

    monkeypatch.setattr(overdue_rounds, "hold_overdue", crash_at_one_table)
    clock.advance(700)
    for _ in range(2):
        pipeline.sweep(clock())

    assert [studio.round.status for studio in studios] == ["held", "closed", "held"]
    assert broken.source.incidents.get(code="EVENT_PARKED").count == 1


def test_a_failure_to_park_does_not_carry_the_crashs_words_to_the_log(studio, clock, monkeypatch):
    studio.workers_up = False
    studio.open()
    monkeypatch.setattr(lifecycle, "apply", Mock(side_effect=KeyError("a face-down card")))
    monkeypatch.setattr(crashing_events, "lock_stream", Mock(side_effect=OperationalError))
    with pytest.raises(OperationalError) as raised:
        pipeline.drain(studio.source_table.pk, clock)
    assert "KeyError" not in "".join(traceback.format_exception(raised.value))


def run_sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


def before_each_result(monkeypatch, statement):
    apply = lifecycle.apply

    def run_then_apply(locked, event):
        if event.type == "round.result":
            run_sql(statement)
        return apply(locked, event)

    monkeypatch.setattr(lifecycle, "apply", run_then_apply)


#: Both drivers call these operational errors.
HOPELESS = {
    "postgresql": ("SELECT array_fill(0, ARRAY[1, 1, 1, 1, 1, 1, 1])", "ProgramLimitExceeded"),
    "sqlite": ("SELECT abs(-9223372036854775807 - 1)", "SQLITE_ERROR"),
}


def test_a_database_error_that_will_never_pass_parks_the_event(studio, clock, monkeypatch):
    statement, name = HOPELESS[connection.vendor]
    before_each_result(monkeypatch, statement)
    studio.workers_up = False
    studio.open()
    studio.result(BANKER_SIX)

    pipeline.drain(studio.source_table.pk, clock)

    assert stream_of(studio).applied == studio.seq - 1
    assert f"keeps failing with {name}" in studio.source.incidents.get(code="EVENT_PARKED").message


def test_a_stream_is_parked_even_if_closing_its_round_is_what_fails(studio, clock, monkeypatch):
    studio.open()
    monkeypatch.setattr(betting, "close", lambda *_: run_sql(HOPELESS[connection.vendor][0]))
    studio.workers_up = False
    studio.close()
    pipeline.drain(studio.source_table.pk, clock)
    assert stream_of(studio).parked_at


@pytest.mark.postgres
def test_an_event_that_needs_longer_than_the_servers_limit_is_given_it(studio, alice, clock, monkeypatch):
    studio.open()
    alice.bet(banker=1000)
    studio.workers_up = False
    studio.result(BANKER_SIX)
    before_each_result(monkeypatch, "SELECT pg_sleep(0.3)")
    run_sql("SET statement_timeout = 200")

    pipeline.drain(studio.source_table.pk, clock)

    assert (alice.net, stream_of(studio).parked_at) == (950, None)


@pytest.mark.postgres
def test_an_event_that_runs_out_of_any_time_is_parked(studio, clock, monkeypatch):
    before_each_result(monkeypatch, "SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(60)")
    studio.workers_up = False
    studio.open()
    studio.result(BANKER_SIX)
    pipeline.drain(studio.source_table.pk, clock)
    assert "keeps failing with QueryCanceled" in studio.source.incidents.get(code="EVENT_PARKED").message


def test_an_event_that_never_ends_is_parked_and_not_tried_for_ever(studio, clock, monkeypatch):
    studio.workers_up = False
    studio.open()
    monkeypatch.setattr(deadlines, "LOOK_EVERY_S", 0.01)
    monkeypatch.setattr(pipeline, "SLOW_TRANSACTION_S", 0)
    monkeypatch.setattr(pipeline, "step", lambda *_, **__: wait_for(lambda: False))
    pipeline.drain(studio.source_table.pk, clock)
    assert "keeps failing" in studio.source.incidents.get(code="EVENT_PARKED").message


@pytest.mark.postgres
def test_a_stream_that_has_waited_for_a_lock_in_vain_waits_only_briefly_until_it_has_it(
    studio, clock, monkeypatch
):
    waits, apply = [], lifecycle.apply

    def blocked_twice(locked, event):
        with connection.cursor() as cursor:
            cursor.execute("SHOW lock_timeout")
            waits.append(cursor.fetchone()[0])
        if len(waits) < 3:
            raise LockTimedOut
        return apply(locked, event)

    studio.workers_up = False
    studio.open()
    monkeypatch.setattr(lifecycle, "apply", blocked_twice)
    monkeypatch.setattr(pipeline, "PATIENT_EVERY", 2)
    for _ in range(3):
        pipeline.drain(studio.source_table.pk, clock)
    assert waits[:3] == ["0", "50ms", "100ms"]
    assert (stream_of(studio).applied, pipeline._blocked_streams) == (studio.seq, {})


def test_a_sweep_that_waited_in_the_queue_repeats_no_wakeup_that_is_behind_it(studio, clock, monkeypatch):
    studio.workers_up = False
    studio.open()
    clock.advance(3)
    woken = []
    monkeypatch.setattr(pipeline.wakeups, "wake_workers", woken.extend)
    for queued_s, expected in [(2.5, []), (0, [studio.source_table.pk])]:
        tasks.sweep.push_request(queued_at_s=time.time() - queued_s)
        tasks.sweep.run()
        tasks.sweep.pop_request()
        assert woken == expected

"""The Celery tasks. The work is stored in the database, and a task only says that there may be some."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import wraps
from typing import ParamSpec

from celery import Task
from django.utils import timezone

from common import counters
from common.deadlines import Overdue, deadline
from common.outages import log_outage
from cutcard import pipeline
from cutcard.celery import app
from cutcard.ops import keys, retention
from rounds.watch import watch as watch_conditions
from settlement import reprocessing
from settlement.alert_queue import queue as queue_alerts
from settlement.audit import run_and_report
from settlement.wallets.watch import watch as watch_wallet_calls
from tables import alerts

logger = logging.getLogger(__name__)

P = ParamSpec("P")

MINUTE_S, HOUR_S = 60, 3600


@contextmanager
def _running(name: str, limit_s: int) -> Iterator[None]:
    """Stop a task at its time limit. Log that, or a database outage, briefly, in place of raising it.

    The task will run again. Celery would log a long traceback for each failure, twice a second.
    """
    try:
        with deadline(seconds=limit_s):
            yield
    except Overdue:
        logger.error("The task %s was stopped, because it ran out of time.", name)
    except pipeline.TRANSIENT_ERRORS as error:
        log_outage(logger, error)


def _task(*, limit_s: int) -> Callable[[Callable[P, None]], "Task[P, None]"]:
    def register(work: Callable[P, None]) -> "Task[P, None]":
        name = f"cutcard.{work.__name__}"
        return app.task(name=name, limit_s=limit_s)(_running(name, limit_s)(work))

    return register


def _chore(*, limit_s: int) -> Callable[[Callable[[], None]], "Task[[], None]"]:
    """Make a task that takes one thread at most, and so leaves one for every other chore."""

    def register(work: Callable[[], None]) -> "Task[[], None]":
        turn = threading.Lock()

        @wraps(work)
        def unless_running() -> None:
            if turn.acquire(blocking=False):
                try:
                    work()
                finally:
                    turn.release()

        return _task(limit_s=limit_s)(unless_running)

    return register


@_task(limit_s=HOUR_S)  # each of its transactions has a shorter one, in `pipeline`
def drain(stream_id: int) -> None:
    pipeline.drain(stream_id)


@_task(limit_s=10 * MINUTE_S)
def sweep() -> None:
    now_s = time.time()
    queued_s = max(now_s - getattr(sweep.request, "queued_at_s", now_s), 0)
    pipeline.sweep(timezone.now(), queued_for=timedelta(seconds=queued_s))
    counters.count("sweeps")


@_chore(limit_s=MINUTE_S)
def watch() -> None:
    watch_conditions(timezone.now())
    watch_wallet_calls(timezone.now())
    keys.watch(timezone.now())


@_chore(limit_s=10 * MINUTE_S)
def reprocess() -> None:
    reprocessing.work(timezone.now)


@_chore(limit_s=HOUR_S)  # it stops by itself before that, and the next one goes on
def audit() -> None:
    run_and_report(timezone.now)


@_chore(limit_s=10 * MINUTE_S)
def prune() -> None:
    retention.prune_all(timezone.now)


@_chore(limit_s=alerts.LEASE.seconds - 10)
def alert() -> None:
    queue_alerts(timezone.now())
    alerts.deliver(timezone.now)

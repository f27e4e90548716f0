"""The Celery tasks. The work is stored in the database, and a task only says that there may be some."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from common import counters
from common.outages import log_outage
from cutcard import pipeline
from cutcard.celery import app
from cutcard.ops import retention
from rounds.watch import watch as watch_conditions
from settlement import reprocessing
from settlement.alert_queue import queue as queue_alerts
from settlement.audit import run_and_report
from settlement.wallets.watch import watch as watch_wallet_calls
from tables import alerts

logger = logging.getLogger(__name__)


@contextmanager
def _tolerate_outages() -> Iterator[None]:
    """Log a database outage briefly, in place of raising it.

    The task will run again. Celery would log a long traceback for each failure, twice a second.
    """
    try:
        yield
    except pipeline.TRANSIENT_ERRORS as error:
        log_outage(logger, error)


@app.task(name="cutcard.drain")
@_tolerate_outages()
def drain(stream_id: int) -> None:
    pipeline.drain(stream_id)


@app.task(name="cutcard.sweep")
@_tolerate_outages()
def sweep() -> None:
    pipeline.sweep(timezone.now())
    counters.count("sweeps")


@app.task(name="cutcard.watch")
@_tolerate_outages()
def watch() -> None:
    watch_conditions(timezone.now())
    watch_wallet_calls(timezone.now())


@app.task(name="cutcard.reprocess")
@_tolerate_outages()
def reprocess() -> None:
    reprocessing.work(timezone.now)


@app.task(name="cutcard.audit")
@_tolerate_outages()
def audit() -> None:
    run_and_report(timezone.now)


@app.task(name="cutcard.prune")
@_tolerate_outages()
def prune() -> None:
    """Delete old events, for about a minute at most.

    The limit keeps a first run on years of events from occupying a worker for long.
    """
    if settings.EVENT_RETENTION_DAYS:
        started = timezone.now()
        for _ in retention.prune(before=started - timedelta(days=settings.EVENT_RETENTION_DAYS)):
            if timezone.now() - started > timedelta(minutes=1):
                break


@app.task(name="cutcard.alert")
@_tolerate_outages()
def alert() -> None:
    queue_alerts(timezone.now())
    alerts.deliver(timezone.now)

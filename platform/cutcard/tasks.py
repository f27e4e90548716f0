"""Celery's doors. A task carries no work, only the news that there may be some."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice

from django.conf import settings
from django.utils import timezone

from common import counters
from common.outages import log_outage
from cutcard import pipeline
from cutcard.celery import app
from cutcard.ops import retention
from settlement.alert_queue import queue as queue_alerts
from settlement.audit import differences
from tables import alerts, incidents

logger = logging.getLogger(__name__)


@contextmanager
def _through_outages() -> Iterator[None]:
    """The task will come again. Celery would log a page of traceback for each, twice a second."""
    try:
        yield
    except pipeline.TRANSIENT_ERRORS as error:
        log_outage(logger, error)


@app.task(name="cutcard.drain")
@_through_outages()
def drain(stream_id: int) -> None:
    pipeline.drain(stream_id)


@app.task(name="cutcard.sweep")
@_through_outages()
def sweep() -> None:
    pipeline.sweep(timezone.now())
    counters.count("sweeps")


@app.task(name="cutcard.audit")
@_through_outages()
def audit() -> None:
    if found := list(islice(differences(), 10)):
        message = "\n".join(["The books do not add up. `cutcard audit` names every difference.", *found])
        incidents.report("AUDIT_FAILED", message, about=None, now=timezone.now())


@app.task(name="cutcard.prune")
@_through_outages()
def prune() -> None:
    """A minute at most, so that a first run on years of events keeps no worker from its tables for long."""
    if settings.EVENT_RETENTION_DAYS:
        started = timezone.now()
        for _ in retention.prune(before=started - timedelta(days=settings.EVENT_RETENTION_DAYS)):
            if timezone.now() - started > timedelta(minutes=1):
                break


@app.task(name="cutcard.alert")
@_through_outages()
def alert() -> None:
    queue_alerts(timezone.now())
    alerts.deliver(timezone.now)

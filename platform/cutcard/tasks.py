"""Celery's doors. A task carries no work, only the news that there may be some."""

from itertools import islice

from django.utils import timezone

from cutcard import pipeline
from cutcard.celery import app
from settlement.alerts import queue as queue_alerts
from settlement.audit import differences
from tables import alerts, incidents


@app.task(name="cutcard.drain")
def drain(stream_id: int) -> None:
    pipeline.drain(stream_id)


@app.task(name="cutcard.sweep")
def sweep() -> None:
    pipeline.sweep(timezone.now())


@app.task(name="cutcard.audit")
def audit() -> None:
    if found := list(islice(differences(), 10)):
        message = "\n".join(["The books do not add up. `cutcard audit` names every difference.", *found])
        incidents.report("AUDIT_FAILED", message, about=None, now=timezone.now())


@app.task(name="cutcard.alert")
def alert() -> None:
    queue_alerts(timezone.now())
    alerts.deliver(timezone.now)

"""Creates alerts for new incidents and disputes.

An alert says only what happened and where, because the details can name cards.
"""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from settlement.models import Dispute
from tables.models import Alert, AlertChannel, Incident

BATCH_SIZE = 200


def queue(now: datetime) -> None:
    channels = AlertChannel.objects.all()
    _queue(Incident.objects.select_related("source"), channels.filter(incidents=True), now)
    _queue(Dispute.objects.all(), channels.filter(disputes=True), now)


def _queue(rows: QuerySet[Incident] | QuerySet[Dispute], to: QuerySet[AlertChannel], now: datetime) -> None:
    new = rows.filter(alerted_at=None).select_related("source_table__source").order_by("pk")
    if not new.exists():
        return
    with transaction.atomic():
        found: list[Incident | Dispute] = list(
            new.select_for_update(of=["self"], skip_locked=True, no_key=True)[:BATCH_SIZE]
        )
        Alert.objects.bulk_create([_alert(row, channel, now) for channel in to for row in found])
        rows.filter(pk__in=[row.pk for row in found]).update(alerted_at=now)


def _alert(row: Incident | Dispute, channel: AlertChannel, now: datetime) -> Alert:
    if isinstance(row, Incident):
        type_ = "incident"
        text = f"Incident: {row}"
        # Receivers drop a repeated id, and a fault that came back and stayed is news.
        repeat = f"-{row.count}" if row.stands and row.count > 1 else ""
    else:
        type_ = "dispute"
        text = f"{row}: {row.get_kind_display()} at {row.source_table}"
        repeat = ""
    path = reverse(f"admin:{row._meta.app_label}_{type_}_change", args=[row.pk])
    return Alert(
        channel=channel,
        key=f"{type_}-{row.pk}{repeat}",
        type=type_,
        code=row.code,
        text=text,
        path=path,
        at=now,
    )

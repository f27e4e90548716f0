"""Deletes old raw events. Rounds, results, bets and the ledger are never touched."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from common.time_limits import time_limit
from rounds.models import Event, Round, Stream
from settlement.models import Dispute

EVENTS_PER_DELETE = 5000


def prune(*, before: datetime) -> Iterator[int]:
    """Delete the events that arrived before a time and are no longer needed. Yield each batch's count."""
    with time_limit(seconds=None):
        for stream in Stream.objects.order_by("pk"):
            deletable = _deletable(stream, before).order_by("-position").values("pk")
            while deleted := Event.objects.filter(pk__in=deletable[:EVENTS_PER_DELETE]).delete()[0]:
                yield deleted


def _deletable(stream: Stream, before: datetime) -> QuerySet[Event]:
    """Return the stream's events that may be deleted.

    A round that is unfinished or was ever disputed keeps all its events. Snapshots are always kept.
    """
    events = Event.objects.filter(source_table=stream.pk)
    # Positions are in order of arrival, so this scans only as far as the first event that is new enough.
    first_new = events.filter(arrived_at__gte=before).order_by("position").values_list("position").first()
    last_old = min(stream.applied, first_new[0] - 1) if first_new else stream.applied

    about = events.filter(position__lte=OuterRef("position")).exclude(round_key="").order_by("-position")
    kept = Round.objects.filter(
        Q(revision=None) | Q(Exists(Dispute.objects.filter(round=OuterRef("pk")))),
        source_table=stream.pk,
        key=OuterRef("about"),
    )
    return (
        events.filter(position__lte=last_old)
        .exclude(type="table.snapshot")
        .alias(about=Subquery(about.values("round_key")[:1]))
        .filter(~Exists(kept))
    )

"""Deletes old events, refused bets, notices and cameras' messages.

Rounds, results, bets and the ledger are never touched.
"""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from common.time_limits import time_limit
from common.times import Clock
from rounds.models import (
    BlackjackFinding,
    BlackjackRound,
    Event,
    Notice,
    Reprocessing,
    Round,
    Stream,
    VisionMessage,
)
from rounds.models.blackjack import UNDECIDED
from settlement.models import Dispute, RefusedBet, WalletCall

EVENTS_PER_DELETE = 5000
#: For each kind of record. It keeps a first run on years of them from occupying a worker for long.
TURN = timedelta(minutes=1)


def prune_all(clock: Clock) -> None:
    """Delete, for one turn each, the kinds of record whose retention is set."""
    kinds: list[tuple[int, Callable[..., Iterator[int]]]] = [
        (settings.EVENT_RETENTION_DAYS, prune),
        (settings.REFUSED_BET_RETENTION_DAYS, prune_refused_bets),
        (settings.NOTICE_RETENTION_DAYS, prune_notices),
        (settings.CAMERA_MESSAGE_RETENTION_DAYS, partial(prune_camera_messages, now=clock())),
    ]
    for days, prune_kind in kinds:
        if days:
            started = clock()
            for _ in prune_kind(before=started - timedelta(days=days)):
                if clock() - started > TURN:
                    break


def prune(*, before: datetime) -> Iterator[int]:
    """Delete the events that arrived before a time and are no longer needed. Yield each batch's count."""
    with time_limit(seconds=None):
        for stream in Stream.objects.order_by("pk"):
            deletable = _deletable(stream, before).order_by("-position")
            while deleted := _batch(deletable).delete()[0]:
                yield deleted


def prune_refused_bets(*, before: datetime) -> Iterator[int]:
    """Delete old refused bets, but for those that a dispute or an open wallet call may be about."""
    of_round = OuterRef("round_id")
    old = RefusedBet.objects.filter(
        ~Exists(Dispute.objects.filter(round=of_round)),
        ~Exists(Round.objects.filter(pk=of_round, revision=None)),
        ~Exists(WalletCall.objects.filter(player=OuterRef("player"), round=of_round, ended_at=None)),
        at__lt=before,
    )
    with time_limit(seconds=None):
        # Ids are in order of time, which has no index, so this scans only as far as the first new one.
        if first_new := RefusedBet.objects.filter(at__gte=before).order_by("pk").values_list("pk").first():
            old = old.filter(pk__lt=first_new[0])
        while deleted := _batch(old.order_by("pk")).delete()[0]:
            yield deleted


def prune_notices(*, before: datetime) -> Iterator[int]:
    with time_limit(seconds=None):
        while deleted := _batch(Notice.objects.filter(created_at__lt=before)).delete()[0]:
            yield deleted


def prune_camera_messages(*, before: datetime, now: datetime) -> Iterator[int]:
    """Delete the bodies of old messages. Each row stays, for its round and to tell when it is sent again.

    A round that has no outcome, awaits a ruling or was ever disputed keeps its message.
    """
    findings = BlackjackFinding.objects.filter(round__message=OuterRef("pk"))
    old = VisionMessage.objects.filter(
        ~Exists(BlackjackRound.objects.filter(message=OuterRef("pk"), outcome=None)),
        ~Exists(findings.filter(UNDECIDED | Q(dispute__isnull=False))),
        ~Exists(Reprocessing.objects.filter(source=OuterRef("source"), finished_at=None)),
        pruned_at=None,
        arrived_at__lt=before,
    )
    with time_limit(seconds=None):
        while pruned := _batch(old.order_by("arrived_at")).update(body=b"", pruned_at=now):
            yield pruned


def _batch(rows: QuerySet[Any]) -> QuerySet[Any]:
    batch: QuerySet[Any] = rows.model.objects.filter(pk__in=rows.values("pk")[:EVENTS_PER_DELETE])
    return batch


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

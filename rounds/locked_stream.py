"""Locks one stream for one transaction. Workers and staff change rounds only through a `LockedStream`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from common import locks, prepared
from common.change_tracker import ChangeTracker
from rounds.models import Event, Inbox, Round, Stream
from rounds.push_queue import PushQueue
from rounds.stream_reporter import StreamReporter
from tables.models import Pause, Table


class StreamBusy(Exception):
    """Another worker holds the stream's lock."""


@contextmanager
def lock_stream(stream_id: int, *, now: datetime, wait: bool = True) -> Iterator["LockedStream"]:
    """Lock a stream in a transaction. Changes are saved at the end, and pushed to players on commit."""
    with transaction.atomic():
        if locks.stream(stream_id, wait=wait):
            locked = LockedStream(stream_id, now)
            yield locked
            locked.finish()
            return
    raise StreamBusy  # outside the block, since a rollback drops the connection's prepared statements


class LockedStream:
    """A stream's rows, loaded under its lock. Get one from `lock_stream`.

    `changes` saves the rows, `messages` tells players, and `reporter` tells admins and the source.
    """

    def __init__(self, stream_id: int, now: datetime) -> None:
        [found] = _stream_with_relations(stream_id)
        self.stream: Stream = found
        self.now = now
        self.source_table = self.stream.source_table
        self.source = self.source_table.source
        self.inbox: Inbox = self.source_table.inbox
        self.paused: bool = found.paused
        self.table: Table | None = getattr(self.source_table, "table", None)
        self._rounds: dict[int, Round] = {}

        self.changes = ChangeTracker()
        self.messages = PushQueue(self)
        self.reporter = StreamReporter(self.source_table, now)
        self.changes.track(self.stream)
        if self.table:
            self.changes.track(self.table)
        if self.stream.round:
            self.track_round(self.stream.round)

    @property
    def is_up_to_date(self) -> bool:
        return self.stream.applied >= self.inbox.received

    def pending(self, limit: int) -> list[Event]:
        """Return the next events to apply, of those that had arrived when the lock was taken."""
        if self.is_up_to_date:
            return []
        applied = self.stream.applied
        return _events(self.stream.pk, applied, min(applied + limit, self.inbox.received))

    def track_round(self, round_: Round) -> Round:
        """Return this transaction's one copy of a round. Changes to that copy are saved at the end."""
        if round_.pk not in self._rounds:
            self._rounds[round_.pk] = round_
            self.changes.track(round_)
        return self._rounds[round_.pk]

    def rounds(self, **which: Any) -> list[Round]:
        """Return the stream's rounds that match the filter, tracked and oldest first."""
        found = Round.objects.filter(source_table=self.source_table, **which).select_related("shoe")
        return [self.track_round(round_) for round_ in found.order_by("pk")]

    def save_rounds(self) -> None:
        """Write the rounds' changes now, for a query that must see them."""
        for round_ in self._rounds.values():
            self.changes.save(round_)

    def bind(self, table: Table) -> None:
        """Bind the table to this stream."""
        self.table = table
        self.changes.track(table)
        self.messages.start_over()
        table.source_table = self.source_table
        table.bound_at = self.now
        self.paused = any(pause.covers(table, self.source.pk) for pause in Pause.objects.all())

    def unbind(self) -> None:
        """Unbind the table from this stream, and remove it from the lobby."""
        assert self.table
        self.messages.leave_lobby(self.table)
        self.table.source_table, self.table.bound_at = None, None
        self.changes.save(self.table)
        self.table = None

    def finish(self) -> None:
        self.messages.finish()  # first, because it changes the table's row
        self.changes.save_all()


@prepared.compiled
def _stream_with_relations(stream_id: int) -> QuerySet[Any]:
    pauses = Pause.objects.filter(
        Q(table=None) | Q(table=OuterRef("source_table__table")),
        Q(source=None) | Q(source=OuterRef("source_table__source")),
    )
    return (
        Stream.objects.filter(pk=stream_id)
        .select_related("source_table__source", "source_table__inbox", "source_table__table")
        .select_related("shoe", "round__shoe")
        .annotate(paused=Exists(pauses))
    )


@prepared.compiled
def _events(stream_id: int, after: int, last: int) -> QuerySet[Event]:
    return Event.objects.filter(source_table=stream_id, position__gt=after, position__lte=last).order_by(
        "position"
    )

"""One stream, locked and laid out for one transaction. Workers and staff change rounds only through this."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from common import locks, prepared, push
from common.times import iso_time
from rounds import public_state
from rounds.models import Event, Inbox, Notice, Round, Stream
from rounds.table_kinds import TableKind
from tables import incidents
from tables.models import Pause, Table

logger = logging.getLogger("rounds.desk")


class StreamBusy(Exception):
    """Another worker has the stream."""


@contextmanager
def lock_stream(stream_id: int, *, now: datetime, wait: bool = True) -> Iterator["LockedStream"]:
    """What was changed is saved on the way out, and players hear of it after the commit."""
    with transaction.atomic():
        if locks.stream(stream_id, wait=wait):
            desk = LockedStream(stream_id, now)
            yield desk
            desk.close()
            return
    raise StreamBusy  # out here, since a rollback would cost the connection its prepared statements


@prepared.compiled
def _stream_and_all(stream_id: int) -> QuerySet[Any]:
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


class LockedStream:
    def __init__(self, stream_id: int, now: datetime) -> None:
        [found] = _stream_and_all(stream_id)
        self.stream: Stream = found
        self.now = now
        self.source_table = self.stream.source_table
        self.source = self.source_table.source
        self.inbox: Inbox = self.source_table.inbox
        self.paused: bool = found.paused
        self.table: Table | None = getattr(self.source_table, "table", None)
        self._shown = public_state.last_shown(self.table) if self.table else None
        self._messages: list[push.Message] = []
        self._afterwards: list[push.Batches] = []
        self._loaded: dict[Model, dict[str, object]] = {}
        self._rounds: dict[int, Round] = {}
        for row in (self.stream, self.table):
            if row:
                self._watch(row)
        if self.stream.round:
            self.adopt(self.stream.round)

    @property
    def is_up_to_date(self) -> bool:
        return self.stream.applied >= self.inbox.received

    def pending(self, limit: int) -> list[Event]:
        """The next events, no further than the inbox had got when the desk was opened."""
        if self.is_up_to_date:
            return []
        applied = self.stream.applied
        return _events(self.stream.pk, applied, min(applied + limit, self.inbox.received))

    def adopt(self, round_: Round) -> Round:
        """The desk's one copy of a round. Changes to it are saved when the desk closes."""
        if round_.pk not in self._rounds:
            self._rounds[round_.pk] = round_
            self._watch(round_)
        return self._rounds[round_.pk]

    def rounds(self, **which: Any) -> list[Round]:
        found = Round.objects.filter(source_table=self.source_table, **which).select_related("shoe")
        return [self.adopt(round_) for round_ in found.order_by("pk")]

    def save(self, row: Model) -> None:
        """Write a row's changes now. JSON values must be replaced, not changed in place, to be seen."""
        before, after = self._loaded[row], _values(row)
        if changed := [name for name, value in after.items() if value != before[name]]:
            prepared.update(row, changed)
            self._loaded[row] = after

    def incident(self, code: str, message: str) -> None:
        incidents.report(code, message, about=self.source_table, now=self.now)

    def notice(self, seq: int, code: str, message: str) -> None:
        Notice.objects.create(
            source_table=self.source_table, seq=seq, code=code, message=message, created_at=self.now
        )

    def log(self, message: str, round_: Round) -> None:
        """A line for the log, once it is true. It must name no card."""
        about = {
            "source": self.source.name,
            "table": self.source_table.name,
            "round": round_.pk,
            "key": round_.key,
            "rev": round_.rev,
        }
        transaction.on_commit(lambda: logger.info(message, extra=about))

    def fault(self, seq: int, code: str, message: str) -> None:
        """Something that both our admins and the source need to hear."""
        self.incident(code, message)
        self.notice(seq, code, message)

    def announce(self, type_: str, about: Round | None = None, **extra: object) -> None:
        """Queue a message with whatever has changed since the last one."""
        if not (self.table and TableKind.of(self.table.game) is TableKind.ONLINE_BETS):
            return
        older = about is not None and about != self.stream.round
        if about and older and about.table_id != self.table.pk:
            return
        before, after = self._shown, public_state.show(self.table, self.stream, paused=self.paused)
        if before is None or type_ == "table.state":
            self._queue_state(after)
            return
        if after.offer != before.offer:
            # Limits are put into each player's currency on the way out, which is done for this type alone.
            self._queue_state(msgspec.structs.replace(before, offer=after.offer))
        changed = {
            name: value
            for name, value in msgspec.structs.asdict(after).items()
            if name != "offer" and value != getattr(before, name)
        }
        data = changed | extra | {"version": self.table.version + 1, "server_time": iso_time(self.now)}
        self._queue(
            type_, after, data=data, **({"round": public_state.round_view(about)} if about and older else {})
        )

    def then_push(self, batches: push.Batches) -> None:
        """Messages for players to get after the table's own."""
        self._afterwards.append(batches)

    def seat(self, table: Table) -> None:
        """Make this stream the table's."""
        self.table, self._shown = table, None
        self._watch(table)
        table.source_table, table.bound_at = self.source_table, self.now
        self.paused = any(pause.covers(table, self.source.pk) for pause in Pause.objects.all())

    def unseat(self) -> None:
        """Take the table off this stream and out of the lobby."""
        assert self.table
        if self._shown:
            self._queue_state(msgspec.structs.replace(self._shown, status="closed"))
        self.table.source_table, self.table.bound_at, self.table.shown = None, None, ""
        self.save(self.table)
        self.table = self._shown = None

    def close(self) -> None:
        if self.table and TableKind.of(self.table.game) is TableKind.ONLINE_BETS:
            if public_state.show(self.table, self.stream, paused=self.paused) != self._shown:
                self.announce("table.state")
            self.table.shown = msgspec.json.encode(self._shown).decode()
        for row in self._loaded:
            self.save(row)
        if self._messages:
            push.after_commit(lambda: [self._messages])
        for batches in self._afterwards:
            push.after_commit(batches)

    def _watch(self, row: Model) -> None:
        self._loaded[row] = _values(row)

    def _queue_state(self, shown: public_state.Shown) -> None:
        assert self.table
        state = public_state.table_view(self.table, shown, self.now)
        state.version += 1
        self._queue("table.state", shown, data=state)

    def _queue(self, type_: str, shown: public_state.Shown, **body: object) -> None:
        assert self.table
        self._shown = shown
        self.table.version += 1
        message = {"type": type_, "table": self.table.code, "version": self.table.version, **body}
        self._messages.append((f"table:{self.table.code}", msgspec.json.encode(message)))


def _values(row: Model) -> dict[str, object]:
    return {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}

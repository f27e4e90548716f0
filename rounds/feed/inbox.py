"""Receives every event: stores it, stops betting if necessary, commits, and only then acks."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from common import locks, prepared
from rounds.feed import betting_gate, discovery, framing, schema, wakeups
from rounds.feed.acks import Ack
from rounds.feed.parsing import ParsedEvent, read
from rounds.feed.sequencing import Batch
from rounds.models import Inbox
from tables import clock_skew
from tables.models import Source
from tables.staff_log import Act

INBOX_STATE = [f.name for f in Inbox._meta.fields if not f.primary_key]


def receive(source: Source, frames: Sequence[framing.Frame], *, now: datetime) -> list[Ack]:
    """Store the events and return one ack for each, in order. They are committed before this returns."""
    note_heard(source, now=now)
    parsed_events = [read(frame) for frame in frames]
    try:
        return _store(source, parsed_events, now)
    except discovery.Undiscovered:
        discovery.discover(
            source, {incoming.link.table for incoming in parsed_events if incoming.link}, now=now
        )
        return _store(source, parsed_events, now)


def heartbeat(source: Source, beat: schema.Heartbeat, *, now: datetime) -> Source:
    sent_at = schema.parse_time(beat.ts, "ts")
    note_heard(source, now=now)
    return clock_skew.record_heartbeat(source.pk, sent_at=sent_at, now=now)


def note_heard(source: Source, *, now: datetime) -> None:
    """Record that a request has come from the source.

    If the source was silent, shut its gates first, so that its open rounds do not take bets again.
    """
    if source.is_silent(now):
        shut_gates(Inbox.objects.filter(source_table__source=source))
    clock_skew.note_heard(source, now)


@transaction.atomic
def shut_gates(inboxes: QuerySet[Inbox]) -> None:
    """Stop bets on every round that these streams have opened so far, without waiting for the workers."""
    still_open = inboxes.filter(open_position__isnull=False)
    _shut(list(still_open.select_for_update(of=["self"], no_key=True).order_by("pk")))


@transaction.atomic
def restart(stream_id: int, *, act: Act) -> None:
    """Let a stream begin a new `seq` chain, for a source that has lost its counter or its position.

    Stored events are kept.
    """
    inbox = Inbox.objects.select_for_update(no_key=True).get(pk=stream_id)
    act.log("restart stream", inbox.source_table, before={"last_seq": inbox.last_seq}, after={"last_seq": 0})
    inbox.epoch += 1
    inbox.move_chain(0)
    inbox.restarted_at = act.now
    _shut([inbox])


def _shut(inboxes: list[Inbox]) -> None:
    for inbox in inboxes:
        betting_gate.shut(inbox)
    _save(inboxes, gates_changed=[inbox.pk for inbox in inboxes])


def _save(inboxes: list[Inbox], *, gates_changed: list[int]) -> None:
    prepared.update_all(inboxes, INBOX_STATE)
    # This waits for the bets that have already passed the gate, and blocks the others until we commit.
    locks.gates(gates_changed)
    stream_ids = [inbox.pk for inbox in inboxes]
    transaction.on_commit(lambda: wakeups.wake_workers(stream_ids))


@transaction.atomic
def _store(source: Source, parsed_events: list[ParsedEvent], now: datetime) -> list[Ack]:
    inboxes = discovery.lock_inboxes(source, {incoming.table for incoming in parsed_events if incoming.table})
    if any(incoming.link and incoming.link.table not in inboxes for incoming in parsed_events):
        raise discovery.Undiscovered
    was_open = {inbox: inbox.open_position for inbox in inboxes.values() if inbox.open_position}

    batch = Batch(source, now)
    acks = [batch.take(incoming, inboxes.get(incoming.table or "")) for incoming in parsed_events]

    prepared.insert_all(batch.events)
    for inbox in inboxes.values():
        inbox.last_event_at = now
    changed = [inbox.pk for inbox, position in was_open.items() if inbox.open_position != position]
    _save(list(inboxes.values()), gates_changed=changed)
    return acks

"""Receives every event: stores it, stops betting if necessary, commits, and only then acks."""

from collections import deque
from collections.abc import Iterable, Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from common import locks, prepared
from common.errors import Refusal
from rounds.feed import betting_gate, discovery, framing, outlines, phrases, schema, wakeups
from rounds.feed.acks import Ack
from rounds.feed.outlines import Outline
from rounds.feed.parsing import ParsedEvent, read
from rounds.feed.sequencing import Batch
from rounds.models import Inbox
from tables import clock_skew
from tables.models import Source
from tables.staff_log import Act

INBOX_STATE = [f.name for f in Inbox._meta.fields if not f.primary_key]
#: Of a body with more events than this, only the last are weighed, since the inboxes are locked meanwhile.
MOST_WEIGHED = 2 * framing.MAX_EVENTS


def receive(source: Source, frames: Sequence[framing.Frame], *, now: datetime) -> list[Ack]:
    """Store the events and return one ack for each, in order. They are committed before this returns."""
    note_heard(source, now=now)
    parsed_events = [read(frame) for frame in frames]
    try:
        return _store(source, parsed_events, now)
    except discovery.Undiscovered:
        names = {incoming.link.table for incoming in parsed_events if incoming.link}
    try:
        discovery.discover(source, names, now=now)
    except Refusal as refusal:
        weigh_refused(source, [incoming.outline for incoming in parsed_events], refusal, now=now)
        raise
    return _store(source, parsed_events, now)


@transaction.atomic
def weigh_refused(source: Source, found: Iterable[Outline], refusal: Refusal, *, now: datetime) -> None:
    """Stop betting wherever a request that is refused whole may have held a card. Nothing is stored."""
    if newest := deque(found, maxlen=MOST_WEIGHED):
        inboxes = discovery.lock_all_inboxes(source)
        was_open = _open_positions(inboxes.values())
        Batch(source, now).take_unplaced(newest, inboxes, why=phrases.REQUEST_REFUSED(code=refusal.code))
        _save(list(inboxes.values()), gates_changed=_gates_changed(was_open))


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
    names = {incoming.table for incoming in parsed_events if incoming.table}
    all_named = all(incoming.table for incoming in parsed_events)
    inboxes = discovery.lock_inboxes(source, names) if all_named else discovery.lock_all_inboxes(source)
    if any(incoming.link and incoming.link.table not in inboxes for incoming in parsed_events):
        raise discovery.Undiscovered
    was_open = _open_positions(inboxes.values())

    batch = Batch(source, now)
    acks = []
    for incoming in parsed_events:
        acks.append(batch.take(incoming, inboxes.get(incoming.table or "")))
        if not incoming.table:
            found = deque(outlines.of_body(incoming.frame.body), maxlen=MOST_WEIGHED)
            batch.take_unplaced(found, inboxes, why=phrases.NO_TABLE())

    prepared.insert_all(batch.events)
    for name in names & inboxes.keys():
        inboxes[name].last_event_at = now
    _save(list(inboxes.values()), gates_changed=_gates_changed(was_open))
    return acks


def _open_positions(inboxes: Iterable[Inbox]) -> dict[Inbox, int]:
    return {inbox: inbox.open_position for inbox in inboxes if inbox.open_position}


def _gates_changed(was_open: dict[Inbox, int]) -> list[int]:
    return [inbox.pk for inbox, position in was_open.items() if inbox.open_position != position]

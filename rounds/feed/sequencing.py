"""Decides each event's ack. It checks the `seq` chain for duplicates, gaps and conflicts."""

from dataclasses import dataclass, field
from datetime import datetime

import msgspec
from django.db.models import QuerySet

from common import prepared
from rounds import betting_window, table_settings
from rounds.feed import betting_gate, framing, schema
from rounds.feed.acks import Ack, Fault
from rounds.feed.parsing import ParsedEvent
from rounds.models import Event, Inbox, Place, Round
from tables import incidents
from tables.models import Source, Table


@dataclass
class Batch:
    """Collects one request's events and updates their locked inboxes. The caller saves both."""

    source: Source
    now: datetime
    events: list[Event] = field(default_factory=list)

    def take(self, incoming: ParsedEvent, inbox: Inbox | None) -> Ack:
        """Check one event against its stream's `seq` chain, add it if it fits, and return its ack."""
        link = incoming.link
        if link is None or inbox is None:
            return self._reject(incoming, inbox, incoming.fault)

        if link.seq <= inbox.last_seq:
            original = self._original(inbox, link.seq)
            if original and framing.same_value(framing.decode(bytes(original.body)), incoming.frame.value):
                error = msgspec.convert(original.error, Fault | None)
                return Ack(link.table, link.seq, "duplicate", inbox.last_seq, error)
            conflict = Fault(
                "SEQUENCE_CONFLICT", f"seq {link.seq} is behind lastSeq and is no duplicate", "seq"
            )
            inbox.note_refusal(conflict.code, self.now)
            return self._reject(incoming, inbox, incoming.fault or conflict)

        in_order = link.prev == inbox.last_seq
        if not (in_order or inbox.last_seq == 0 or isinstance(incoming.event, schema.Snapshot)):
            gap = Fault(
                "SEQUENCE_GAP", f"resend what came after {inbox.last_seq}, or a table.snapshot", "prev"
            )
            inbox.note_refusal(gap.code, self.now)
            return self._reject(incoming, inbox, incoming.fault or gap)

        restarted = inbox.last_seq == 0 and inbox.epoch > 0
        event = self._append(inbox, incoming, link.seq, bridges=restarted or not in_order)
        if incoming.event is None:
            event.status, event.error = Event.Ack.REJECTED, msgspec.to_builtins(incoming.fault)
            return self._reject(incoming, inbox, incoming.fault)
        if isinstance(incoming.event, schema.UnknownEvent):
            event.status = Event.Ack.IGNORED
            return Ack(link.table, link.seq, "ignored", inbox.last_seq)

        warning = self._accept(inbox, event, incoming.event)
        event.status, event.error = Event.Ack.ACCEPTED, msgspec.to_builtins(warning)
        return Ack(link.table, link.seq, "accepted", inbox.last_seq, warning)

    def _append(self, inbox: Inbox, incoming: ParsedEvent, seq: int, *, bridges: bool) -> Event:
        inbox.received += 1
        inbox.move_chain(seq)
        event = Event(
            source_table_id=inbox.pk,
            position=inbox.received,
            epoch=inbox.epoch,
            seq=seq,
            body=incoming.frame.body,
            arrived_at=self.now,
            skew_ms=self.source.skew_ms,
            bridges=bridges,
        )
        self.events.append(event)
        return event

    def _original(self, inbox: Inbox, seq: int) -> Event | None:
        unsaved = (event for event in self.events if (event.source_table_id, event.seq) == (inbox.pk, seq))
        stored = Event.objects.filter(source_table_id=inbox.pk, epoch=inbox.epoch, seq=seq)
        return next(unsaved, None) or stored.first()

    def _reject(self, incoming: ParsedEvent, inbox: Inbox | None, fault: Fault | None) -> Ack:
        """Shut the gate and return a rejection. Report an incident too, unless the fault is a sequence gap.

        The gate shuts because we cannot tell what a rejected event meant, and it may have been a card.
        """
        assert fault
        if inbox:
            betting_gate.shut(inbox)
            if incoming.stops_round:
                betting_gate.block_round(inbox, incoming.stops_round)
        if fault.code != "SEQUENCE_GAP":
            where = f" at {fault.path}" if fault.path else ""
            message = f"Event {incoming.seq or 'with no seq'}{where}: {fault.message}."
            incidents.report(
                fault.code, message, about=inbox.source_table if inbox else self.source, now=self.now
            )
        return Ack(incoming.table, incoming.seq, "rejected", inbox.last_seq if inbox else 0, fault)

    def _accept(self, inbox: Inbox, event: Event, parsed: schema.TableEvent) -> Fault | None:
        event.type = parsed.type
        betting_gate.apply_event(inbox, event, parsed, unsaved=self.events[:-1])
        if inbox.source_table.game != parsed.game:
            inbox.source_table.game = parsed.game
            inbox.source_table.save(update_fields=["game"])

        match parsed:
            case schema.TableInfo(data=info):
                inbox.countdown = info.capabilities.countdown
            case schema.RoundOpen():
                deadline = betting_window.deadline(
                    event, parsed, _terms(event, parsed), countdown=inbox.countdown
                )
                if deadline.cutoff <= self.now:
                    return Fault("LATE_OPEN", "the betting window had run out when this arrived")
            case schema.RoundResult(data=data) | schema.RoundCorrect(data=data):
                rules = _terms(event, parsed).rules
                if problem := parsed.rulebook.judge(data.result, complete=data.complete, rules=rules).problem:
                    return Fault("RESULT_INCONSISTENT", problem, "data.result")
        return None


def _terms(event: Event, parsed: schema.RoundEvent) -> table_settings.TableTerms:
    """Return the round's terms if a worker has created the round, or else the terms that it will get."""
    here = (event.source_table_id, parsed.game)
    own = [] if event.place == Place.LATER else _terms_of_round(*here, parsed.round_key)
    [(digest,)] = own or _terms_of_table(*here) or [(None,)]
    return table_settings.for_betting(digest, parsed.game)


@prepared.compiled
def _terms_of_round(stream_id: int, game: str, key: str) -> QuerySet[Round, tuple[str | None]]:
    return Round.objects.filter(source_table=stream_id, game=game, key=key).values_list("terms")


@prepared.compiled
def _terms_of_table(stream_id: int, game: str) -> QuerySet[Table, tuple[str]]:
    return Table.objects.filter(source_table=stream_id, game=game).values_list("terms")

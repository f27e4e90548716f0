"""Decides each event's ack. It checks the `seq` chain for duplicates, gaps and conflicts."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

import msgspec
from django.db.models import QuerySet

from common import prepared
from common.phrases import Text
from rounds import betting_window, table_settings
from rounds.feed import betting_gate, doubtful_events, framing, phrases, schema, spelling
from rounds.feed.acks import Ack, Fault
from rounds.feed.outlines import Outline
from rounds.feed.parsing import ParsedEvent, read
from rounds.models import Event, Inbox, Place, Round
from tables import incidents
from tables.models import Source, Table

#: The events that report the deal as it happens. One that names an earlier round may be mislabelled.
LIVE_EVENTS = (schema.RoundClose, schema.CardDealt, schema.Reveal, schema.RoundResult)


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
            return self._refuse(incoming, inbox, incoming.fault)

        if link.seq <= inbox.last_seq:
            if repeated := self._duplicate(inbox, incoming, link):
                return repeated
            conflict = Fault("SEQUENCE_CONFLICT", phrases.BEHIND(seq=link.seq), "seq")
            inbox.note_refusal(conflict.code, self.now)
            return self._refuse(incoming, inbox, incoming.fault or conflict)

        in_order = link.prev == inbox.last_seq
        if not (in_order or inbox.last_seq == 0 or isinstance(incoming.event, schema.Snapshot)):
            gap = Fault(
                "SEQUENCE_GAP", f"resend what came after {inbox.last_seq}, or a table.snapshot", "prev"
            )
            inbox.note_refusal(gap.code, self.now)
            betting_gate.shut(inbox)  # whatever this event is, a lost one may have been a card
            return self._refuse(incoming, inbox, incoming.fault or gap)

        restarted = inbox.last_seq == 0 and inbox.epoch > 0
        event = self._append(inbox, incoming, link.seq, bridges=restarted or not in_order)
        if incoming.event is None:
            event.status, event.error = Event.Ack.REJECTED, incoming.fault and incoming.fault.as_stored()
            doubtful_events.bar_opens(inbox, event, incoming.outline)
            self._weigh_stored(inbox, event, incoming.outline)
            return self._rejection(incoming, inbox, incoming.fault)
        if isinstance(incoming.event, schema.UnknownEvent):
            event.status = Event.Ack.IGNORED
            if incoming.outline.looks_like_stop:
                with self._explaining_stop(inbox, phrases.UNKNOWN_TYPE(seq=link.seq)):
                    self._weigh_stored(inbox, event, incoming.outline)
            return Ack(link.table, link.seq, "ignored", inbox.last_seq, None, incoming.warning)

        error = self._accept(inbox, event, incoming.event, incoming)
        event.status, event.error = Event.Ack.ACCEPTED, error and error.as_stored()
        return Ack(link.table, link.seq, "accepted", inbox.last_seq, error, incoming.warning)

    def take_unplaced(self, found: Iterable[Outline], inboxes: Mapping[str, Inbox], *, why: Text) -> None:
        """Weigh events that reached no stream, given all of the source's inboxes. `why` is for admins."""
        pairs: list[tuple[Inbox, Outline]] = []
        for outline in found:
            if outline.table is None:
                pairs += doubtful_events.streams_for(outline, inboxes.values())
            elif outline.table in inboxes:
                pairs.append((inboxes[outline.table], outline))
        for inbox, outline in dict.fromkeys(pairs):
            with self._explaining_stop(inbox, why):
                self._weigh_unstored(inbox, outline)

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
            refused_stop_at=inbox.refused_stop_at,
        )
        inbox.refused_stop_at = None
        self.events.append(event)
        return event

    def _duplicate(self, inbox: Inbox, incoming: ParsedEvent, link: schema.Link) -> Ack | None:
        """Return the ack for an event that repeats a stored one, in any spelling, or else None."""
        original = self._original(inbox, link.seq)
        if original is None:
            return None
        first = framing.Frame(bytes(original.body), framing.decode(bytes(original.body)))
        if not framing.same_value(*map(spelling.without_spelling, (first.value, incoming.frame.value))):
            return None
        error = msgspec.convert(original.error, Fault | None)
        warning = None if original.status == Event.Ack.REJECTED else read(first).warning
        return Ack(link.table, link.seq, "duplicate", inbox.last_seq, error, warning)

    def _original(self, inbox: Inbox, seq: int) -> Event | None:
        unsaved = (event for event in self.events if (event.source_table_id, event.seq) == (inbox.pk, seq))
        stored = Event.objects.filter(source_table_id=inbox.pk, epoch=inbox.epoch, seq=seq)
        return next(unsaved, None) or stored.first()

    def _refuse(self, incoming: ParsedEvent, inbox: Inbox | None, fault: Fault | None) -> Ack:
        """Reject an event that has no place in the chain, and so is not stored."""
        is_ignorable = (
            isinstance(incoming.event, schema.UnknownEvent) and not incoming.outline.looks_like_stop
        )
        if inbox and not is_ignorable:
            self._weigh_unstored(inbox, incoming.outline)
        return self._rejection(incoming, inbox, fault)

    def _weigh_unstored(self, inbox: Inbox, outline: Outline) -> None:
        arrival = Event(arrived_at=self.now, skew_ms=self.source.skew_ms)
        doubtful_events.bar_opens(inbox, arrival, outline)
        if at := doubtful_events.weigh(inbox, arrival, outline, unsaved=self.events):
            inbox.refused_stop_at = min(at, inbox.refused_stop_at or at)

    def _weigh_stored(self, inbox: Inbox, event: Event, outline: Outline) -> None:
        if at := doubtful_events.weigh(inbox, event, outline, unsaved=self.events[:-1]):
            # A snapshot may be declaring lost events, and then it is not known to be the first stop.
            event.stops = outline.type != "table.snapshot"
            event.refused_stop_at = min(at, event.refused_stop_at or at)

    @contextmanager
    def _explaining_stop(self, inbox: Inbox, why: Text) -> Iterator[None]:
        """Report an incident if the block shuts the gate, for a stop that admins could not see otherwise."""
        was_open = inbox.open_position
        yield
        if was_open and not inbox.open_position:
            message = phrases.BETTING_STOPPED(why=why, round=inbox.round_key)
            incidents.report("BETTING_STOPPED", message, about=inbox.source_table, now=self.now)

    def _rejection(self, incoming: ParsedEvent, inbox: Inbox | None, fault: Fault | None) -> Ack:
        """Return a rejection. Report an incident too, unless the fault is a sequence gap."""
        assert fault
        if fault.code != "SEQUENCE_GAP":
            event = phrases.EVENT(seq=incoming.seq) if incoming.seq else phrases.EVENT_WITHOUT_SEQ()
            if fault.path:
                message = phrases.REJECTED_AT(event=event, path=fault.path, fault=fault.text)
            else:
                message = phrases.REJECTED(event=event, fault=fault.text)
            incidents.report(
                fault.code, message, about=inbox.source_table if inbox else self.source, now=self.now
            )
        return Ack(incoming.table, incoming.seq, "rejected", inbox.last_seq if inbox else 0, fault)

    def _accept(
        self, inbox: Inbox, event: Event, parsed: schema.TableEvent, incoming: ParsedEvent
    ) -> Fault | None:
        event.type = parsed.type
        betting_gate.apply_event(inbox, event, parsed, unsaved=self.events[:-1])
        if event.place == Place.EARLIER and not event.stops and isinstance(parsed, LIVE_EVENTS):
            why = phrases.FOR_EARLIER_ROUND(seq=event.seq, type=event.type, round=event.round_key)
            with self._explaining_stop(inbox, why):
                at = doubtful_events.weigh(inbox, event, incoming.outline, unsaved=self.events[:-1])
            doubtful_events.bar_opens(inbox, event, incoming.outline._replace(round_key=None))
            event.stops = at is not None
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
                    return Fault("LATE_OPEN", phrases.LATE_OPEN())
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

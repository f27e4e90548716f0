"""Stored events as staff may read them.

Any part of an event can carry a face-down card: an unknown field, a rejected body, a result that no worker
has applied yet. So a body is shown whole or not at all, and only once the round that it may be about is over.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import msgspec
from django.db.models import Q, Subquery
from django.db.models.functions import Coalesce
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from common import formats
from common.parsing import BadShape
from rounds.feed import framing, schema
from rounds.labels import CANCEL_REASONS, TABLE_STATUSES
from rounds.models import Event, Place, Round, Status
from rounds.models.rounds import IN_PLAY

OVER = (Status.HELD, Status.SETTLED, Status.CANCELLED)
#: Niuniu needs about thirty. A source that sends more for one round is at fault.
MOST_EVENTS = 250
NO_END = 2**62


def is_over(round_: Round) -> bool:
    """Tell whether a round is over, so that staff may see its face-down cards."""
    return round_.status in OVER


@dataclass
class Line:
    """One event in a timeline, with the parts of it that staff may see."""

    event: Event
    #: The round that it names, if we know one by all three of its labels.
    round: Round | None = None
    readable: bool = False

    @cached_property
    def _value(self) -> Any:
        return framing.decode(bytes(self.event.body))

    @cached_property
    def _parsed(self) -> schema.TableEvent | schema.UnknownEvent | None:
        try:
            return schema.parse(self._value)
        except BadShape:
            return None

    @property
    def labels(self) -> tuple[object, ...]:
        """Return the event's shoe, round number and round key, with None for any that is missing."""
        fields = self._value["data"] if isinstance(self._parsed, schema.Snapshot) else self._value
        return tuple(fields.get(name) for name in ("shoe", "round", "roundKey"))

    @property
    def sent_at(self) -> str:
        """Return the event's `ts` exactly as the source wrote it."""
        return self._parsed.ts if self._parsed else ""

    @property
    def body(self) -> str | None:
        return msgspec.json.format(msgspec.json.encode(self._value)).decode() if self.readable else None

    @property
    def fault(self) -> str:
        """Return the event's error as text, or only its code if the text could reveal a card.

        A rejection never names a card, but the description of an inconsistent result can.
        """
        error = self.event.error or {}
        if not (self.readable or self.event.status == Event.Ack.REJECTED):
            return str(error.get("code", ""))
        message = formats.stored(error.get("message", ""), error.get("message_phrase"))
        return formats.labelled(error.get("code"), error.get("path"), message)

    @property
    def card(self) -> tuple[str, str | None] | None:
        """Return a `card` event's position and its card. The card is None while it must stay hidden."""
        if not isinstance(self._parsed, schema.CardDealt):
            return None
        data = self._parsed.data
        revealed = self.round is not None and [data.pos, data.card, False] in self.round.dealt
        return data.pos, data.card if self.readable or revealed or not data.face_down else None

    @property
    def summary(self) -> str:
        match self._parsed:
            case schema.RoundResult(data=data) | schema.RoundCorrect(data=data) as parsed if self.readable:
                result = formats.translated(parsed.rulebook.describe(data.result))
                return _("Rev %(rev)s: %(result)s") % {"rev": data.rev, "result": result}
            case schema.RoundCancel(data=cancel):
                return str(CANCEL_REASONS[cancel.reason])
            case schema.Reveal(data=reveal):
                return formats.listed(reveal.hands)
            case schema.StatusChange(data=change):
                return capfirst(str(TABLE_STATUSES[change.status]))
            case schema.DealerChange(data=change):
                return change.dealer.name
        return ""


def of_round(round_: Round) -> list[Line]:
    """Return a round's own events, and the others that the stream sent while it was the latest round."""
    if not round_.key:
        return []
    stream = Event.objects.filter(source_table=round_.source_table_id).order_by("position")
    named = stream.exclude(round_key="")
    own = list(named.filter(round_key=round_.key)[:MOST_EVENTS])
    if not own:
        return []
    following = named.filter(position__gt=own[0].position).exclude(round_key=round_.key).values("position")
    meanwhile = stream.filter(
        round_key="", position__gt=own[0].position, position__lt=Coalesce(Subquery(following[:1]), NO_END)
    )
    events = sorted([*own, *meanwhile[:MOST_EVENTS]], key=lambda event: event.position)
    return read(round_.source_table_id, events[:MOST_EVENTS])


def read(stream_id: int, events: Iterable[Event]) -> list[Line]:
    """Return a line for each event, and decide which bodies staff may read."""
    lines = [Line(event) for event in events]
    keys = {key for line in lines if isinstance(key := line.labels[-1], str) and key.isprintable()}
    rounds = Round.objects.filter(source_table=stream_id, key__in=keys or [""]).select_related("shoe")
    by_key = {round_.key: round_ for round_ in rounds}
    running = _first_running(stream_id)
    all_over_until = _all_over_until(stream_id, running)
    for line in lines:
        round_ = by_key.get(str(line.labels[-1]))
        if round_ and line.labels == (round_.shoe.key, round_.number, round_.key):
            line.round, line.readable = round_, is_over(round_)
        # A card that names an earlier round may be mislabelled, and really belong to a later round.
        if line.round is None or (line.event.type == "card" and line.event.place == Place.EARLIER):
            line.readable = all_over_until is not None and line.event.arrived_at < all_over_until
        # So may a result that the gate took for a later round's, and any event that could not be read.
        elif running and running.created_at <= line.event.arrived_at and _is_doubtful(line.event):
            line.readable = False
    return lines


def _is_doubtful(event: Event) -> bool:
    return event.status != Event.Ack.ACCEPTED or (event.place == Place.EARLIER and event.stops)


def _first_running(stream_id: int) -> Round | None:
    running = Q(status=Status.CLOSED) | Q(IN_PLAY, status=Status.BETTING)
    # Sorted here, so that the database uses its indexes of unfinished rounds and not the primary key's.
    rounds = Round.objects.filter(running, source_table=stream_id).only("created_at")
    return min(rounds, key=lambda round_: round_.pk, default=None)


def _all_over_until(stream_id: int, running: Round | None) -> datetime | None:
    """Return the start of the last round that is over and has no running round before it.

    No event that arrived before that time contains a card that must stay hidden.
    """
    rounds = Round.objects.filter(source_table=stream_id)
    over = rounds.filter(pk__lt=running.pk if running else NO_END).exclude(key=None)
    return over.order_by("-pk").values_list("created_at", flat=True).first()

"""Parses and validates one event, without the database or any other event."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from common.parsing import BadShape
from rounds.feed import outlines, phrases, schema, spelling
from rounds.feed.acks import Fault
from rounds.feed.framing import Frame
from rounds.feed.outlines import STOPPING as STOPPING
from rounds.feed.outlines import if_valid


@dataclass(frozen=True)
class ParsedEvent:
    """The result of parsing one event. Either `event` or `fault` is set.

    For an invalid event, the other fields keep as much as could be read.
    """

    frame: Frame
    table: str | None
    seq: int | None
    link: schema.Link | None
    event: schema.TableEvent | schema.UnknownEvent | None = None
    fault: Fault | None = None
    #: How a valid event departs from the protocol's spelling.
    warning: Fault | None = None

    @cached_property
    def outline(self) -> outlines.Outline:
        return outlines.of_value(self.frame.value)

    @property
    def stops_round(self) -> str | None:
        """Return the round key if this may be a stopping event, even an invalid one."""
        return self.outline.stops_round


def read(frame: Frame) -> ParsedEvent:
    if spelling.looks_tidy(frame):  # tidying would triple the cost of reading an event
        with suppress(BadShape):
            event = schema.parse_tidy(frame.value)
            return ParsedEvent(frame, event.table, event.seq, event, event)

    value, departures = spelling.tidy(frame.value, schema.type_of(frame.value))
    fields = value if isinstance(value, dict) else {}
    version = fields.get("v")
    if type(version) is int and version > schema.VERSION:
        fault = Fault("UNSUPPORTED_VERSION", phrases.UNSUPPORTED_VERSION(version=schema.VERSION), "v")
    else:
        try:
            event = schema.parse_tidy(value)
            return ParsedEvent(
                frame, event.table, event.seq, event, event, None, spelling.warning(departures)
            )
        except BadShape as bad:
            fault = Fault("INVALID_EVENT", bad.message, bad.path or None)

    link = None
    with suppress(BadShape):
        link = schema.read_link(value)
    table, seq = if_valid(fields.get("table"), schema.Name), if_valid(fields.get("seq"), schema.Seq)
    return ParsedEvent(frame, table, seq, link, fault=fault)

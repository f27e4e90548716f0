"""Parses and validates one event, without the database or any other event."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from common.parsing import BadShape, convert
from rounds.feed import schema
from rounds.feed.acks import Fault
from rounds.feed.framing import Frame

STOPPING = ("round.close", "card", "reveal", "round.result", "round.correct", "round.cancel")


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

    @property
    def stops_round(self) -> str | None:
        """Return the round key if this is a stopping event, even an invalid one. Otherwise return None."""
        fields = self.frame.value if isinstance(self.frame.value, dict) else {}
        return _if_valid(fields.get("roundKey"), schema.RoundKey) if fields.get("type") in STOPPING else None


def read(frame: Frame) -> ParsedEvent:
    fields = frame.value if isinstance(frame.value, dict) else {}
    version = fields.get("v")
    if type(version) is int and version > schema.VERSION:
        fault = Fault("UNSUPPORTED_VERSION", f"only version {schema.VERSION} is supported", "v")
    else:
        try:
            event = schema.parse(frame.value)
            return ParsedEvent(frame, event.table, event.seq, event, event=event)
        except BadShape as bad:
            fault = Fault("INVALID_EVENT", bad.message, bad.path or None)

    link = None
    with suppress(BadShape):
        link = schema.read_link(frame.value)
    table, seq = _if_valid(fields.get("table"), schema.Name), _if_valid(fields.get("seq"), schema.Seq)
    return ParsedEvent(frame, table, seq, link, fault=fault)


def _if_valid(value: object, kind: Any) -> Any:
    try:
        return convert(value, kind)
    except BadShape:
        return None

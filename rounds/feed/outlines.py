"""Reads what it can of an event that is invalid, unknown or not even JSON, for the gate to weigh."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from common.leniency import Tidier, read_time
from common.parsing import BadShape, convert
from rounds.feed import framing, schema

STOPPING = ("round.close", "card", "reveal", "round.result", "round.correct", "round.cancel")
#: The fields of `data` that show cards, with their types. `"cards": 312` and `"result": "ok"` show none.
CARD_FIELDS: dict[str, Any] = {"card": object, "cards": str | list | dict, "result": list | dict}
_LABEL = re.compile(rb'"(table|type|ts|roundKey)"\s*:\s*"([ -!#-~]{1,128})"')


class Outline(NamedTuple):
    """The parts of an event that can be read. The others are None."""

    table: str | None = None
    type: str | None = None
    shoe: str | None = None
    round: int | None = None
    round_key: str | None = None
    sent_at: datetime | None = None
    #: Its `ts` has no zone, and `sent_at` takes it for UTC.
    zone_guessed: bool = False
    says_open: bool = False
    has_cards: bool = False
    #: The `loose_name` of its `table`, even an invalid one.
    loose_table: str = ""

    @property
    def may_be_card(self) -> bool:
        """Tell whether this is a card or a reveal, or could be one under another name."""
        if self.type in ("card", "reveal"):
            return True
        if self.type in ("round.result", "round.correct", "table.snapshot"):
            return False
        return self.has_cards or self.type not in (*schema.EVENT_TYPES, "heartbeat")

    @property
    def looks_like_stop(self) -> bool:
        """Tell whether anything in the event suggests that betting is over, whatever its exact type."""
        return self.has_cards or (self.type or "").strip().lower().replace("_", ".") in STOPPING

    @property
    def stops_round(self) -> str | None:
        """Return the round's key if this is, or may be, a stopping event."""
        return self.round_key if self.type in STOPPING or self.may_be_card else None


def of_value(value: object) -> Outline:
    fields = value if isinstance(value, dict) else {}
    data = fields["data"] if isinstance(fields.get("data"), dict) else {}
    stamp = _time(fields.get("ts"))
    guess = None if stamp else _time(f"{fields.get('ts')}Z")
    return Outline(
        table=if_valid(fields.get("table"), schema.Name),
        type=if_valid(fields.get("type"), str),
        shoe=if_valid(fields.get("shoe"), schema.Name),
        round=if_valid(fields.get("round"), schema.RoundNumber),
        round_key=if_valid(fields.get("roundKey"), schema.RoundKey),
        sent_at=stamp or guess,
        zone_guessed=bool(guess),
        says_open=data.get("status") == "open",
        has_cards=any(data.get(name) and isinstance(data[name], kind) for name, kind in CARD_FIELDS.items()),
        loose_table=loose_name(fields.get("table")),
    )


def loose_name(name: object) -> str:
    """Return only the letters and digits of a table's name, in lower case, so that `b 001` matches `B001`."""
    return "".join(filter(str.isalnum, str(name))).lower() if isinstance(name, str | int) else ""


def of_body(body: bytes, *, lines: bool = False) -> Iterator[Outline]:
    """Yield an outline for each event that a body may hold, with none of the feed's limits."""
    body = body.removeprefix(framing.BOM)
    for piece in body.splitlines() if lines else [body]:
        try:
            value = framing.decode(piece)
        except (ValueError, RecursionError):
            value = None
        events = value if isinstance(value, list) else [value]
        if all(isinstance(event, dict) for event in events):
            yield from (of_value(event) for event in events if event)
        else:
            yield from _of_text(piece)


def if_valid(value: object, kind: Any) -> Any:
    try:
        return convert(Tidier().tidy(value, kind), kind)
    except BadShape:
        return None


def _of_text(text: bytes) -> Iterator[Outline]:
    """Yield an outline for each table that a broken text names, or one with no table if it names none."""
    if text.isascii() and b"{" not in text:
        return  # such as `ping`: it holds no event, and is not a compressed one
    found: dict[str, set[str]] = {}
    for name, value in _LABEL.findall(text):
        found.setdefault(name.decode(), set()).add(value.decode())
    is_one_event = not text.lstrip().startswith(b"[") and all(len(each) == 1 for each in found.values())
    fields = {name: min(values) for name, values in found.items()} if is_one_event else {}
    for table in found.get("table", {""}):
        yield of_value(fields | {"table": table})


def _time(text: object) -> datetime | None:
    with suppress(ValueError):
        return read_time(text) if isinstance(text, str) else None
    return None

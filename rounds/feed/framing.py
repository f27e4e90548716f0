"""Splits a request's bytes into events, and enforces the feed's limits."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from common.errors import Refusal
from common.phrases import Text, number
from rounds.feed import phrases

MAX_REQUEST_BYTES = 1024 * 1024
MAX_EVENTS = 500
MAX_EVENT_BYTES = 128 * 1024
MAX_DEPTH = 32
BOM = b"\xef\xbb\xbf"

# JSON allows a lone surrogate, which msgspec and PostgreSQL do not. It is replaced by a NUL escape of the
# same length, which is refused in a field that we read and ignored in any other.
_ESCAPES = re.compile(
    rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)
# msgspec gives the place of a syntax error only in its message.
_BYTE = re.compile(r"\(byte ([0-9]+)\)")
_VALUES = msgspec.json.Decoder(float_hook=float)
_ELEMENTS = msgspec.json.Decoder(list[msgspec.Raw])


class Frame(NamedTuple):
    """One event: its bytes as they came, and their JSON value."""

    body: bytes
    value: object

    @property
    def is_heartbeat(self) -> bool:
        """Tell whether this is a heartbeat sent on the socket.

        With a `seq` it belongs to a stream, so it counts as an event of an unknown type.
        """
        return (
            isinstance(self.value, dict) and self.value.get("type") == "heartbeat" and "seq" not in self.value
        )


def split(body: bytes, *, lines: bool = False) -> list[Frame]:
    """Split a body into frames. It may be one event, an array of events, or JSON Lines.

    A Refusal from here rejects the whole request.
    """
    if len(body) > MAX_REQUEST_BYTES:
        raise too_large()
    body = body.removeprefix(BOM)
    if lines:
        pieces = [(f"Line {n}", line) for n, line in enumerate(body.splitlines(), 1) if line.strip()]
    elif body.lstrip().startswith(b"["):
        pieces = [(f"Event {n}", element) for n, element in enumerate(_elements(body), 1)]
    else:
        pieces = [("The body", body)]
    if len(pieces) > MAX_EVENTS:
        raise _too_many()
    return [frame(piece, name=name) for name, piece in pieces]


def frame(body: bytes, *, name: str = "The event") -> Frame:
    if len(body) > MAX_EVENT_BYTES:
        raise Refusal("EVENT_TOO_LARGE", f"{name} is over an event's limit of 128 KiB.", 413)
    try:
        value = decode(body)
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError as error:
        raise _not_json(name, error) from None
    if body.count(b"{") + body.count(b"[") > MAX_DEPTH and _deeper_than(MAX_DEPTH, value):
        raise _too_deep(name)
    return Frame(body.strip(), value)


def decode(body: bytes) -> object:
    return _VALUES.decode(_masked(body))


def same_value(a: object, b: object) -> bool:
    """Tell whether two JSON values are equal: 1.0 equals 1, but `true` does not."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same_value(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same_value, a, b))
    return a == b and isinstance(a, bool) == isinstance(b, bool)


def _masked(body: bytes) -> bytes:
    if b"\\" not in body:  # as in most, and far quicker to tell than by the pattern
        return body
    return _ESCAPES.sub(lambda escape: rb"\u0000" if escape[1] else escape[0], body)


def _elements(array: bytes) -> Iterator[bytes]:
    masked = _masked(array)
    try:
        elements = _ELEMENTS.decode(masked)
    except RecursionError:
        raise _too_deep("An event") from None
    except ValueError as error:
        raise _not_json("The body", error) from None
    if len(elements) > MAX_EVENTS:
        raise _too_many()
    end = masked.index(b"[") + 1
    for element in elements:
        start = masked.index(element, end)
        end = start + len(element)
        yield array[start:end]


def _deeper_than(limit: int, value: object) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return limit == 0 or any(_deeper_than(limit - 1, child) for child in children)


def why_not_json(error: ValueError) -> Text:
    """Return where `decode` failed, in our own words."""
    if "utf-8" in str(error).lower():
        return phrases.OTHER_ENCODING()
    if place := _BYTE.search(str(error)):
        return phrases.WRONG_AFTER(bytes=number(int(place[1])))
    return phrases.ENDS_TOO_SOON() if "truncated" in str(error) else phrases.NUMBER_TOO_LARGE()


def _not_json(name: str, error: ValueError) -> Refusal:
    hint = (
        " For JSON Lines, send Content-Type: application/x-ndjson." if "trailing char" in str(error) else ""
    )
    return Refusal("INVALID_JSON", f"{name} is not JSON in UTF-8: {why_not_json(error)}.{hint}", 400)


def too_large() -> Refusal:
    return Refusal("TOO_LARGE", "A request may be at most 1 MiB.", 413)


def _too_many() -> Refusal:
    return Refusal("TOO_MANY_EVENTS", f"A request may hold at most {MAX_EVENTS} events.", 413)


def _too_deep(name: str) -> Refusal:
    return Refusal("EVENT_TOO_DEEP", f"{name} is nested more than {MAX_DEPTH} levels deep.", 400)

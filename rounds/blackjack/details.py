"""Reads the parts of a camera's message that decide no money. One that cannot be read becomes a note."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from rounds.blackjack.message import (
    MAX_LIST,
    Certainty,
    Corners,
    Diagnostic,
    Frames,
    Measure,
    Name,
    Point,
    Timestamp,
    Tracking,
)
from rounds.blackjack.nodes import Fields, Node, Walker, printable

#: Java writes the zone's name after the offset.
_ZONE_NAME = re.compile(r"\[[\w/+-]{1,64}\]\Z")


def tracked(walker: Walker, fields: Fields) -> dict[str, Any]:
    """Return what every tracked object has."""
    return {
        "certainty": walker.detail(fields["certainty"], _certainty),
        "tracking": walker.detail(fields["tracking"], lambda node: _tracking(walker, node)),
    }


def outline(walker: Walker, fields: Fields) -> dict[str, Any]:
    """Return where a card or a bill lies."""
    return {
        "keypoints": walker.detail(fields["keypoints"], _corners),
        "rotation": walker.detail(fields["rotation"], lambda node: node.to(Measure)),
    }


def point(node: Node) -> Point:
    at: Point = node._replace(value=_as_pair(node.value)).to(Point)
    return at


def frames(node: Node) -> float:
    count: float = node.to(Frames)
    return count


def timestamp(walker: Walker, node: Node) -> Timestamp:
    if isinstance(node.value, list) and len(node.value) == 2:
        time, frame = node.entries()
    elif isinstance(node.value, dict):
        fields = walker.fields(node, "timestamp")
        time, frame = fields["date_time"], fields["frame"]
    else:
        return Timestamp(_time(node))
    return Timestamp(walker.detail(time, _time), walker.detail(frame, frames))


def phase_timestamps(walker: Walker, node: Node) -> dict[str, list[Timestamp]]:
    """Read an object of phases, a list of pairs, or a list of objects that each name their phase."""
    found: dict[str, list[Timestamp]] = {}

    room = MAX_LIST

    def add(phase: str, stamps: Node) -> None:
        nonlocal room
        read = walker.details(stamps, stamps.entries(), lambda each: timestamp(walker, each), most=room)
        room = max(room - len(stamps.entries()), 0)
        if read:
            found.setdefault(printable(walker.mapping.word(phase)), []).extend(read)

    def read(entry: Node) -> None:
        if walker.has(entry, "phase_change", "phase"):
            is_nested = walker.has(entry, "phase_change", "timestamp")
            fields = walker.fields(entry, "phase_change")
            add(word(walker, fields["phase"]), fields["timestamp"] if is_nested else entry)
        elif isinstance(entry.value, dict):
            for phase in islice(entry.value, MAX_LIST):
                add(phase, entry.child(phase))
        else:
            entry.to(tuple[Any, Any])
            add(word(walker, entry.child(0)), entry.child(1))

    walker.details(node, node.entries(), read, most=MAX_LIST)
    return found


def diagnostics(walker: Walker, node: Node) -> list[Diagnostic]:
    """Read the camera's warnings. One whose type cannot be read is still a warning."""

    def read(entry: Node) -> Diagnostic:
        if walker.has(entry, "diagnostic", "type"):
            entry = walker.fields(entry, "diagnostic")["type"]
        elif isinstance(entry.value, list) and entry.value:
            entry = entry.child(0)
        elif isinstance(entry.value, dict) and not _is_tagged(entry):
            walker.fields(entry, "diagnostic")
            return Diagnostic()
        return Diagnostic(walker.detail(entry, lambda each: word(walker, each)) or Diagnostic().type)

    return walker.details(node, _warnings(walker, node), read, most=MAX_LIST)


def word(walker: Walker, node: Node) -> str:
    """Read one of a set of names, written as text, as a number, or as the only key of an object."""
    if _is_tagged(node):
        node = node._replace(value=next(iter(node.value)))
    return walker.mapping.word(text(node))


def text(node: Node) -> str:
    name: str = node._replace(value=str(node.value) if type(node.value) is int else node.value).to(Name)
    return name


def _warnings(walker: Walker, node: Node) -> Iterator[Node]:
    if isinstance(node.value, dict) and not walker.has(node, "diagnostic", "type"):
        yield from (node.child(name)._replace(value=name) for name, given in node.value.items() if given)
    else:
        yield from filter(lambda entry: entry.value, node.entries())


def _is_tagged(node: Node) -> bool:
    values = list(node.value.values()) if isinstance(node.value, dict) else []
    return len(values) == 1 and isinstance(values[0], dict | list | None)


def _certainty(node: Node) -> float:
    # A 32-bit float can miss 0 or 1 by a little.
    rounded = round(node.to(float), 3)
    node._replace(value=rounded).to(Certainty)
    return min(max(float(node.value), 0), 1)


def _tracking(walker: Walker, node: Node) -> Tracking:
    fields = walker.fields(node, "tracking")
    return Tracking(**{name: walker.detail(value, frames) for name, value in fields.found.items()})


def _corners(node: Node) -> Corners:
    corners: Corners = node._replace(value=[_as_pair(each.value) for each in node.entries()]).to(Corners)
    return corners


def _as_pair(value: object) -> object:
    return [value.get("x"), value.get("y")] if isinstance(value, dict) else value


def _time(node: Node) -> datetime:
    value = _ZONE_NAME.sub("", node.value) if isinstance(node.value, str) else node.value
    time: datetime = node._replace(value=value).to(datetime)
    return time

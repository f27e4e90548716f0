"""Walks a camera's JSON by a field mapping, and keeps what it could not read on the way."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from common.parsing import BadShape, convert
from common.phrases import Text, number
from common.shape_phrases import REQUIRED, THE_VALUE
from common.spelling import squeezed
from rounds.blackjack import phrases
from rounds.blackjack.field_mapping import FieldMapping
from rounds.blackjack.message import BadMessage

T = TypeVar("T")

#: A message with more is refused without looking further.
MAX_FAULTS = 100

_MONEY_NAME = re.compile(
    "bet(?!a|ter|ween)|stake|wager|payout|paid|winning|chip|denom|amount|insur|doubl|surrender|settled"
)
_VALUE_NAME = re.compile("val|worth|denom|amount|label")
_COUNT_NAME = re.compile("count|quantity|qty|amount|num|^n$")


class Node(NamedTuple):
    """A value in the camera's message, and where it is, in the camera's own names."""

    value: Any
    path: str = ""
    name: str = THE_VALUE()

    def child(self, key: str | int) -> "Node":
        if isinstance(key, int):
            return Node(self.value[key], f"{self.path}[{key}]", self.name)
        name = printable(key)
        return Node(self.value[key], f"{self.path}.{name}" if self.path else name, name)

    def entries(self) -> list["Node"]:
        """Return a list's entries. One value stands for a list of one, and null for an empty list."""
        if isinstance(self.value, list):
            return [self.child(index) for index in range(len(self.value))]
        return [] if self.value is None else [self]

    def to(self, kind: Any) -> Any:
        """Convert the value, which may be a number or a boolean that is written as text."""
        value = self.value.strip() if isinstance(self.value, str) else self.value
        try:
            return convert(value, kind, strict=False)
        except BadShape as bad:
            raise BadMessage(self.path, phrases.FIELD_RULE(name=self.name, rule=bad.rule)) from None


class Unused(NamedTuple):
    """A field that the camera sent and Cutcard did not read."""

    kind: str
    name: str
    value: object
    seat: int | None
    looks_like_money: bool


@dataclass
class Fields:
    """An object's fields by our names. One that is absent or null has the value None."""

    node: Node
    found: dict[str, Node]
    names: dict[str, list[str]]

    def __contains__(self, name: str) -> bool:
        return self[name].value is not None

    def __getitem__(self, name: str) -> Node:
        return self.found.get(name) or Node(None, self.node.path)

    def required(self, name: str) -> Node:
        if name not in self:
            raise BadMessage(self.node.path, REQUIRED(name=next(iter(self.names[name]), name)))
        return self[name]


@dataclass
class Walker:
    mapping: FieldMapping
    #: What decides money and cannot be read. The walk goes on, so that a mapping's preview can show them all.
    faults: list[BadMessage] = field(default_factory=list)
    notes: list[Text] = field(default_factory=list)
    unused: list[Unused] = field(default_factory=list)
    seat: int | None = None
    in_detail: bool = False

    def has(self, node: Node, kind: str, *names: str) -> bool:
        """Tell whether a value is an object with any of these fields."""
        return any(_find(node, theirs) for name in names for theirs in self.mapping.names[kind][name])

    def fields(self, node: Node, kind: str) -> Fields:
        """Return an object's fields, and keep those that are not ours."""
        if not isinstance(node.value, dict):
            node.to(dict)
        names, found, used = self.mapping.names[kind], {}, set()
        for name, spellings in names.items():
            for theirs in spellings:
                if name not in found and (child := _find(node, theirs)):
                    found[name] = child
                    used.add(theirs)
        fields = Fields(node, found, names)
        for name, value in _others(node.value, used):
            is_harmless = self.in_detail or name in self.mapping.ignored
            is_money = not is_harmless and _looks_like_money(kind, name, value, fields)
            self.unused.append(Unused(kind, printable(name), value, self.seat, is_money))
        return fields

    def attempt(self, node: Node, read: Callable[[Node], T]) -> T | None:
        try:
            return read(node)
        except BadMessage as bad:
            self.faults.append(bad)
            return None

    def each(self, node: Node, read: Callable[[Node], T | None], *, most: int) -> list[T]:
        """Read the entries of a list that decides money."""
        entries = node.entries()
        check_count(node, len(entries), most)
        items, earlier = [], len(self.faults)
        for entry in entries:
            if len(self.faults) > (earlier if self.in_detail else MAX_FAULTS):
                break
            if (item := self.attempt(entry, read)) is not None:
                items.append(item)
        return items

    def detail(self, node: Node, read: Callable[[Node], T | None]) -> T | None:
        """Read something that decides no money. If that fails, leave it out with a note."""
        if node.value is None:
            return None
        earlier, was_in_detail, self.in_detail = len(self.faults), self.in_detail, True
        item = self.attempt(node, read)
        self.in_detail = was_in_detail
        if faults := self.faults[earlier:]:
            del self.faults[earlier:]
            self.notes.append(phrases.DROPPED(path=node.path, fault=faults[0].message))
            return None
        return item

    def details(
        self, node: Node, entries: Iterable[Node], read: Callable[[Node], T], *, most: int
    ) -> list[T]:
        """Read a list of details, without those that cannot be read or are past the limit."""
        entries = list(entries)
        if len(entries) > most:
            self.notes.append(phrases.CUT_SHORT(path=node.path, most=number(most)))
        return [item for entry in entries[:most] if (item := self.detail(entry, read)) is not None]


def check_count(node: Node, count: int, most: int) -> None:
    if count > most:
        raise BadMessage(node.path, phrases.TOO_MANY(count=number(count), most=most))


def printable(name: str) -> str:
    """Return a camera's text in a form that can be stored and shown, whatever it holds."""
    return name[:100] if name[:100].isprintable() else ascii(name[:100])[1:-1]


def _find(node: Node, name: str) -> Node | None:
    if not isinstance(node.value, dict):
        return None
    if name in node.value:
        return node.child(name)
    first, _, rest = name.partition(".")
    return _find(node.child(first), rest) if rest and first in node.value else None


def _others(fields: dict[str, object], used: set[str], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in fields.items():
        name = prefix + key
        if name in used:
            continue
        if isinstance(value, dict) and any(each.startswith(f"{name}.") for each in used):
            yield from _others(value, used, f"{name}.")
        else:
            yield name, value


def _looks_like_money(kind: str, name: str, value: object, known: Fields) -> bool:
    if not value or (isinstance(value, dict) and not any(value.values())):
        return False
    if kind == "chip":
        is_count = "count" not in known and value != 1 and _COUNT_NAME.search(squeezed(name))
        return bool(is_count or ("denomination" not in known and _VALUE_NAME.search(squeezed(name))))
    if kind == "chip_stack" and ("chips" in known or "denomination" in known):
        return False
    is_nested = isinstance(value, dict | list)
    if kind == "side_bet" and "stacks" not in known and is_nested:
        return True  # it may be the stacks, in a language that we cannot guess
    if kind in ("player", "hand", "chip_stack", "side_bet") or (kind == "round" and is_nested):
        return bool(_MONEY_NAME.search(squeezed(name))) or _holds_chips(value)
    return False


def _holds_chips(value: object) -> bool:
    if isinstance(value, dict):
        return any(squeezed(key) in ("chips", "denomination") or _holds_chips(value[key]) for key in value)
    return isinstance(value, list) and any(map(_holds_chips, value))

"""Walks a camera's JSON by a field mapping, and keeps what it could not read on the way."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from common.parsing import BadShape, convert
from common.phrases import Text, number
from common.shape_phrases import REQUIRED, THE_VALUE
from rounds.blackjack import phrases
from rounds.blackjack.field_mapping import FieldMapping
from rounds.blackjack.message import MAX_TEXT, BadMessage
from rounds.blackjack.unknown_fields import looks_like_money

T = TypeVar("T")

#: A message with more is refused without looking further.
MAX_FAULTS = 100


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
        """Return a list's entries. One value stands for a list of one, and null or `{}` for none."""
        if isinstance(self.value, list):
            return [self.child(index) for index in range(len(self.value))]
        return [] if self.value in (None, {}) else [self]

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
    names: dict[str, list[str]]
    found: dict[str, Node] = field(default_factory=dict)
    #: The camera's names for those that were found.
    used: set[str] = field(default_factory=set)

    def __contains__(self, name: Any) -> bool:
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

    def peek(self, node: Node, kind: str) -> Fields:
        """Return an object's fields, and take no note of the others."""
        if not isinstance(node.value, dict):
            node.to(dict)
        fields = Fields(node, self.mapping.names[kind])
        for name, spellings in fields.names.items():
            for theirs in spellings:
                if name not in fields.found and (child := _find(node, theirs)):
                    fields.found[name] = child
                    fields.used.add(theirs)
        return fields

    def fields(self, node: Node, kind: str) -> Fields:
        """Return an object's fields, and keep those that are not ours."""
        fields = self.peek(node, kind)
        for name, value in _others(node.value, fields.used):
            is_harmless = self.in_detail or name in self.mapping.ignored
            is_money = not is_harmless and looks_like_money(kind, name, value, fields)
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
    name = name[:MAX_TEXT]
    return name if name.isprintable() else ascii(name)[1:-1]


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

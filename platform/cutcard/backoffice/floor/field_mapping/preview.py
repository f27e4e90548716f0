"""What a field mapping makes of a source's stored messages."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models.functions import Length
from django.utils.text import Truncator

from common.formats import translated
from cutcard.backoffice.floor.field_mapping.form import KINDS
from rounds import table_settings
from rounds.blackjack.decoding import Decoded, examine
from rounds.blackjack.field_mapping import FieldMapping
from rounds.blackjack.nodes import Unused, printable
from rounds.blackjack.outcome import Outcome, calculate_outcome
from rounds.games.blackjack import GAME, side_bet_named
from rounds.models import VisionMessage
from tables.models import Source, Table

#: The latest messages are read beside the chosen one, as far as these allow.
MOST_MESSAGES, MOST_BYTES = 20, 512 * 1024
MOST_LISTED = 100
BODY_SHOWN = 64 * 1024


class UnusedField(NamedTuple):
    kind: str
    name: str
    example: str
    messages: int
    looks_like_money: bool


@dataclass
class Preview:
    source: Source
    #: None while the form has a mistake.
    mapping: FieldMapping | None
    wanted_id: int | None

    @cached_property
    def choices(self) -> list[VisionMessage]:
        """Return the latest messages, and the one that was asked for."""
        messages = VisionMessage.objects.filter(source=self.source, pruned_at=None).select_related(
            "source_table"
        )
        messages = messages.annotate(size=Length("body")).defer("body").order_by("-pk")
        return list(
            dict.fromkeys(
                [*messages.filter(recovery=None)[:MOST_MESSAGES], *messages.filter(pk=self.wanted_id or 0)]
            )
        )

    @cached_property
    def chosen(self) -> VisionMessage | None:
        wanted = [each for each in self.choices if each.pk == self.wanted_id]
        not_noise = [each for each in self.choices if each.kind != VisionMessage.Kind.NOISE]
        return next(iter([*wanted, *not_noise, *self.choices]), None)

    @cached_property
    def text(self) -> str:
        """Return the chosen message, indented if it is JSON."""
        body = self._bodies[0]
        with suppress(ValueError, RecursionError):
            body = json.dumps(json.loads(body), indent=2, ensure_ascii=False).encode(
                errors="backslashreplace"
            )
        return readable(body)

    @cached_property
    def readings(self) -> list[Decoded]:
        """Return how each message is read, the chosen one first."""
        return [examine(body, self.mapping) for body in self._bodies] if self.mapping is not None else []

    @property
    def faults(self) -> list[tuple[str, str]]:
        """Return each different fault of the chosen message, with the first place that has it."""
        places: dict[str, str] = {}
        for fault in self.readings[0].faults:
            places.setdefault(translated(fault.message), fault.path)
        return [(path, text) for text, path in places.items()][:MOST_LISTED]

    @property
    def notes(self) -> list[str]:
        return [translated(note) for note in message.notes] if (message := self.readings[0].message) else []

    @cached_property
    def outcome(self) -> Outcome | None:
        message = self.readings[0].message
        if message is None or message.canceled:
            return None
        assert self.chosen
        table = Table.objects.filter(source_table=self.chosen.source_table_id or 0, game=GAME).first()
        rules = table_settings.for_blackjack(table.terms_id if table else None)
        return calculate_outcome(message, table=None, rules=rules)

    @property
    def findings(self) -> list[str]:
        return [translated(finding.text) for finding in self.outcome.findings] if self.outcome else []

    @property
    def readable_count(self) -> int:
        return sum(each.message is not None for each in self.readings)

    @property
    def other_faults(self) -> list[str]:
        """Return what is wrong with the other messages, and not with the chosen one."""
        first, *others = ({translated(each.message): None for each in read.faults} for read in self.readings)
        return list(dict.fromkeys(text for read in others for text in read if text not in first))[
            :MOST_LISTED
        ]

    @property
    def unknown_side_bets(self) -> list[str]:
        players = [player for each in self.readings if each.message for player in each.message.players]
        return sorted({name for player in players for name in player.side_bets if not side_bet_named(name)})

    @cached_property
    def unused(self) -> list[UnusedField]:
        counts = Counter(key for each in self.readings for key in {field[:2] for field in each.unused})
        fields = [
            UnusedField(
                str(KINDS[field.kind]), field.name, _example(field), counts[key], field.looks_like_money
            )
            for key, field in self._examples.items()
        ]
        return sorted(fields, key=lambda field: not field.looks_like_money)[:MOST_LISTED]

    @property
    def suggestions(self) -> dict[str, list[str]]:
        """Return the names that each kind of object has left to map, with those of nested objects."""
        names: dict[str, list[str]] = defaultdict(list)
        for field in self._examples.values():
            names[field.kind] += _paths(field.name, field.value)
        return {kind: names[kind][:MOST_LISTED] for kind in KINDS}

    @cached_property
    def _examples(self) -> dict[tuple[str, str], Unused]:
        """Return the most telling sighting of each unused field."""
        found: dict[tuple[str, str], Unused] = {}
        for field in (field for each in self.readings for field in each.unused):
            best = found.setdefault(field[:2], field)
            if (field.looks_like_money, bool(field.value)) > (best.looks_like_money, bool(best.value)):
                found[field[:2]] = field
        return found

    @cached_property
    def _bodies(self) -> list[bytes]:
        ids: list[int] = []
        size = 0
        for message in dict.fromkeys([self.chosen, *self.choices] if self.chosen else []):
            size += message.size  # type: ignore[attr-defined]
            if size <= MOST_BYTES or not ids:
                ids.append(message.pk)
        bodies = dict(VisionMessage.objects.filter(pk__in=ids).values_list("pk", "body"))
        return [bytes(bodies[pk]) for pk in ids]


def readable(body: bytes) -> str:
    """Return the start of a message as text that a page can hold, whatever its bytes are."""
    return body[:BODY_SHOWN].decode(errors="backslashreplace").replace("\0", r"\x00")


def _example(field: Unused) -> str:
    return Truncator(printable(json.dumps(field.value, ensure_ascii=False))).chars(60)


def _paths(name: str, value: object) -> Iterator[str]:
    yield name
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from _paths(f"{name}.{printable(key)}", inner)

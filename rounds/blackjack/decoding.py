"""Reads a camera's end-of-round message, by its source's field mapping.

Only what decides money can refuse a round: its id, its phase, the cards and the chips.
"""

import json
from contextlib import suppress
from typing import Any, Literal, NamedTuple
from uuid import UUID

from msgspec import UNSET

from common.phrases import number
from rounds.blackjack import details, phrases
from rounds.blackjack.chip_reader import ChipReader
from rounds.blackjack.field_mapping import NO_MAPPING, FieldMapping
from rounds.blackjack.message import (
    FINAL_PHASES,
    MAX_BYTES,
    MAX_CARDS,
    MAX_DEPTH,
    MAX_HANDS,
    MAX_LIST,
    MAX_SEATS,
    BadMessage,
    Bill,
    Card,
    ChipStack,
    Dealer,
    Message,
    Phase,
    Player,
    Stack,
    UnreadMoney,
)
from rounds.blackjack.nodes import Fields, Node, Unused, Walker, check_count, printable

MAX_NOTES = 20


class Decoded(NamedTuple):
    """A message, or else why it cannot be read, with the camera's fields that were not used."""

    message: Message | None
    faults: list[BadMessage]
    unused: list[Unused]


def decode(raw: bytes, mapping: FieldMapping = NO_MAPPING) -> Message:
    """Read a final message, or raise BadMessage."""
    message, faults, _unused = examine(raw, mapping)
    if message is None:
        raise faults[0]
    return message


def examine(raw: bytes, mapping: FieldMapping) -> Decoded:
    """Read as much of a message as can be read."""
    decoder = _Decoder(mapping)
    message = decoder.attempt(Node(None), lambda _: decoder.message(Node(_parse(raw))))
    return Decoded(None if decoder.faults else message, decoder.faults, decoder.unused)


def id_in(raw: bytes, mapping: FieldMapping = NO_MAPPING) -> UUID | None:
    """Return a message's id, even if the rest of it is invalid, or None if the id cannot be read."""
    with suppress(BadMessage):
        return _uuid(Walker(mapping).peek(Node(_parse(raw)), "round").required("id"))
    return None


class _Decoder(ChipReader):
    def message(self, node: Node) -> Message | None:
        fields = self.fields(node, "round")
        id_ = self.attempt(node, lambda _: _uuid(fields.required("id")))
        phase = self.attempt(node, lambda _: self.phase(fields.required("phase")))
        # Nothing in sensor noise decides money.
        read = self.detail if phase == "ROUND_CANCELED" else self.attempt
        table = read(node, lambda _: self.table(fields))
        if id_ is None or phase is None:
            return None
        players, dealer, layout_side_bets = table or ([], Dealer(), {})
        message = Message(
            id_,
            phase,
            players,
            dealer,
            layout_side_bets,
            lifetime=self.detail(fields["lifetime"], details.frames),
            diagnostics=[
                *details.diagnostics(self, fields["diagnostics"]),
                *details.diagnostics(self, fields["anomalies"]),
            ],
            initialized_ts=self.detail(fields["initialized_ts"], lambda each: details.timestamp(self, each)),
            phase_timestamps=details.phase_timestamps(self, fields["phase_timestamps"]),
            cash=self.details(fields["cash"], fields["cash"].entries(), self.bill, most=MAX_LIST),
        )
        message.notes = [*self.notes[:MAX_NOTES]]
        if more := len(self.notes[MAX_NOTES:]):
            message.notes.append(phrases.MORE_DROPPED(count=number(more)))
        money = (UnreadMoney(each.name, each.seat) for each in self.unused if each.looks_like_money)
        message.unread_money = list(dict.fromkeys(money))
        return message

    def phase(self, node: Node) -> Phase:
        phase: Phase = node._replace(value=details.word(self, node)).to(Phase)
        if phase not in FINAL_PHASES:
            raise BadMessage(node.path, phrases.NOT_FINAL(phase=phase))
        return phase

    def table(self, fields: Fields) -> tuple[list[Player], Dealer, dict[str, list[ChipStack]]]:
        players = self.attempt(fields.node, lambda _: self.players(fields.required("players")))
        # A null dealer has no cards. An absent one is under another name.
        dealer = self.dealer(fields.found.get("dealer") or fields.required("dealer"))
        return players or [], dealer, self.side_bets(fields["layout_side_bets"])

    def players(self, node: Node) -> list[Player]:
        entries = node.entries()
        check_count(node, len(entries), MAX_SEATS)
        players = []
        for seat, entry in enumerate(entries, start=1):
            self.seat = seat
            players.append(self.attempt(entry, self.player) or Player())
        self.seat = None
        if not any(player.stacks for player in players):
            self.unused = [_may_be_hands(each, self.mapping) for each in self.unused]
        return players

    def player(self, node: Node) -> Player:
        if node.value is None:
            return Player()
        fields = self.fields(node, "player")
        return Player(
            stacks=self.each(fields["stacks"], self.hand, most=MAX_HANDS),
            initial_bets=self.detail(fields["initial_bets"], self.chip_stacks) or [],
            payout_stacks=self.chip_stacks(fields["payout_stacks"]),
            side_bets=self.side_bets(fields["side_bets"]),
        )

    def dealer(self, node: Node) -> Dealer:
        if not node.value:
            return Dealer()
        if isinstance(node.value, list):
            return Dealer(self.hand(node))
        if self.has(node, "hand", "cards") and not self.has(node, "dealer", "stack"):
            # Release 1 accepted this form unread, so one that is stored must still open. It is never clean.
            if (hand := self.detail(node, self.hand)) is None and any(node.value.values()):
                self.unused.append(Unused("round", node.name, node.value, None, looks_like_money=True))
            return Dealer(hand)
        stack = self.fields(node, "dealer")["stack"]
        return Dealer(self.hand(stack) if stack.value else None)

    def hand(self, node: Node) -> Stack | None:
        if node.value is None:
            return None
        if isinstance(node.value, list):
            return Stack(self.cards(node))
        fields = self.fields(node, "hand")
        if self.seat is None and not fields["cards"].value and "cards" in fields.found:
            return None  # the dealer's, before any card
        return Stack(
            main_bet_stacks=self.chip_stacks(fields["main_bet_stacks"]),
            back_bet_stacks=self.chip_stacks(fields["back_bet_stacks"]),
            cards=self.cards(fields.required("cards")),
            is_doubled="is_doubled" in fields and fields["is_doubled"].to(bool),
            settled_early=self.settled_early(fields["settled_early"]),
            surrendered=fields["surrendered"].to(bool) if "surrendered" in fields else UNSET,
        )

    def settled_early(self, node: Node) -> Any:
        if node.value in (None, "") or node.value is False:
            return None
        word = details.word(self, node)
        if word == "NONE":
            return None
        word = "SURRENDERED" if word == "SURRENDER" else word
        return node._replace(value=word).to(Literal["SURRENDERED", "EVEN_MONEY"])

    def cards(self, node: Node) -> list[Card]:
        if not node.entries():
            raise BadMessage(node.path, phrases.NO_CARDS())
        return self.each(node, self.card, most=MAX_CARDS)

    def card(self, node: Node) -> Card:
        if not isinstance(node.value, dict):
            return Card(self.label(node))
        fields = self.fields(node, "card")
        seen = details.tracked(self, fields) | details.outline(self, fields)
        is_in_parts = "rank" in fields and "label" not in fields
        return Card(self.label(node if is_in_parts else fields.required("label")), **seen)

    def label(self, node: Node) -> str:
        if isinstance(node.value, dict):
            parts = self.peek(node, "card")
            label = " ".join(details.text(parts.required(name)) for name in ("rank", "suit"))
        else:
            label = details.text(node)
        if card := self.mapping.card(label):
            return card
        raise BadMessage(node.path, phrases.UNKNOWN_LABEL(label=printable(label)))

    def bill(self, node: Node) -> Bill:
        fields = self.fields(node, "bill")
        label = self.chips(fields["label"], "")
        return Bill(next(iter(label), None), **details.outline(self, fields), **details.tracked(self, fields))


def _may_be_hands(field: Unused, mapping: FieldMapping) -> Unused:
    """Mark a seat's field in a round with no hands: it may hold them, in a language that we cannot guess."""
    is_nested = isinstance(field.value, dict | list) and bool(field.value)
    if field.kind == "player" and is_nested and field.name not in mapping.ignored:
        return field._replace(looks_like_money=True)
    return field


def _uuid(node: Node) -> UUID:
    if isinstance(node.value, str):
        with suppress(ValueError):
            return UUID(node.value.strip())  # which also reads braces and `urn:uuid:`
    uuid: UUID = node.to(UUID)
    return uuid


def _parse(raw: bytes) -> object:
    if len(raw) > MAX_BYTES:
        raise BadMessage("", phrases.TOO_LARGE(bytes=number(len(raw), "d"), most=number(MAX_BYTES, "d")))
    too_deep = BadMessage("", phrases.TOO_DEEP(most=MAX_DEPTH))
    try:
        # msgspec's parser would refuse a whole round over a NaN or a broken string in a field we never read.
        document: object = json.loads(raw)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise BadMessage("", phrases.NOT_JSON(error=error)) from None
    if _is_too_deep(document):
        raise too_deep
    return document


def _is_too_deep(document: object) -> bool:
    level = [document]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
    return any(isinstance(value, dict | list) for value in level)

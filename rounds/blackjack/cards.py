"""The cards as the camera read them: the order they were seen in, their addresses, and fixes by hand."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

from rounds.blackjack import phrases
from rounds.blackjack.message import Card, Message, Reading, Stack
from rounds.games.blackjack import Hand

R = TypeVar("R", bound=Reading)

SETTLED_EARLY: dict[str | None, Literal["surrender", "even_money"]] = {
    "SURRENDERED": "surrender",
    "EVEN_MONEY": "even_money",
}


class BadFix(ValueError):
    """A fix names no card of the round, or its label is not a card."""


class PlacedCard(NamedTuple):
    address: str
    seat: int | None  # None for the dealer
    card: Card


def in_order_seen(readings: Sequence[R]) -> list[R]:
    """Sort readings by the frame in which each appeared. If any has no frame, keep the listed order."""
    if any(reading.first_seen is None for reading in readings):
        return list(readings)
    return sorted(readings, key=lambda reading: reading.first_seen or 0)


def labels(stack: Stack | None) -> tuple[str, ...]:
    return tuple(card.label for card in in_order_seen(stack.cards)) if stack else ()


def hand_of(stack: Stack, *, split: bool) -> Hand:
    return Hand(labels(stack), stack.is_doubled, split, SETTLED_EARLY.get(stack.settled_early))


def placed_cards(message: Message) -> Iterator[PlacedCard]:
    """Yield every card, with an address such as `dealer/0` or `seat/2/hand/0/card/1`.

    Seats count from 1, as in the outcome. Hands and cards are indexes into the message's own lists, so
    an address means the same card in every revision.
    """
    if message.dealer.stack:
        for index, card in enumerate(message.dealer.stack.cards):
            yield PlacedCard(f"dealer/{index}", None, card)
    for seat, player in enumerate(message.players, start=1):
        for hand, stack in enumerate(player.stacks):
            for index, card in enumerate(stack.cards):
                yield PlacedCard(f"seat/{seat}/hand/{hand}/card/{index}", seat, card)


def with_fixes(message: Message, fixes: Mapping[str, str]) -> Message:
    """Return a copy of the message in which each addressed card has the given label and a certainty of 1."""
    fixed = copy.deepcopy(message)
    cards = {placed.address: placed.card for placed in placed_cards(fixed)}
    for address, label in fixes.items():
        if address not in cards:
            raise BadFix(phrases.NO_SUCH_CARD(address=repr(address)))
        try:
            cards[address].label = Card(label.strip()).label
        except ValueError:
            raise BadFix(phrases.NOT_A_CARD(label=repr(label))) from None
        cards[address].certainty = 1.0
    return fixed

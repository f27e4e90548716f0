"""Playing cards, written as the feed writes them: rank then suit, such as `AS` or `10H`."""

from random import Random
from typing import Annotated

import msgspec

from common.parsing import described
from rounds.games import phrases

RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
SUITS = ("S", "H", "D", "C")
DECK = tuple(rank + suit for rank in RANKS for suit in SUITS)

CARD_PATTERN = r"^(?:10|[2-9AJQK])[SHDC]\Z"

#: A pattern rather than a Literal, whose errors would quote a card that may be face down.
Card = Annotated[str, msgspec.Meta(pattern=CARD_PATTERN, **described(phrases.CARD()))]


def rank(card: str) -> str:
    return card[:-1]


def suit(card: str) -> str:
    return card[-1]


def rank_number(card: str) -> int:
    """Return the card's rank as a number, from 1 for an ace to 13 for a king."""
    return RANKS.index(rank(card)) + 1


def shuffled(decks: int, rng: Random) -> list[str]:
    cards = list(DECK * decks)
    rng.shuffle(cards)
    return cards

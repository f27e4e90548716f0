"""Baccarat's drawing rules, and every way that a deal can end under them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations_with_replacement, product
from math import perm
from typing import NamedTuple

from common.phrases import Text
from rounds.games import phrases
from rounds.games.cards import DECK, RANKS, rank, rank_number

OPENING = ("P1", "B1", "P2", "B2")
VALUES = range(10)

#: By the banker's total, the values of the player's third card that make the banker draw.
BANKER_DRAWS_AGAINST = {
    0: set(VALUES),
    1: set(VALUES),
    2: set(VALUES),
    3: set(VALUES) - {8},
    4: {2, 3, 4, 5, 6, 7},
    5: {4, 5, 6, 7},
    6: {6, 7},
    7: set(),
}


class Ending(NamedTuple):
    player: int
    banker: int
    card_count: int


def value(card: str) -> int:
    return min(rank_number(card), 10) % 10


def total(cards: Mapping[str, str], *positions: str) -> int:
    return sum(value(cards[pos]) for pos in positions if pos in cards) % 10


def player_draws(player: int, banker: int) -> bool:
    return player <= 5 and banker < 8


def banker_draws(player: int, banker: int, player_third: int | None) -> bool:
    """Tell whether the banker draws. `player` and `banker` are the totals of the first two cards."""
    if player >= 8 or banker >= 8:
        return False
    if player_third is None:
        return banker <= 5
    return player_third in BANKER_DRAWS_AGAINST[banker]


def next_position(cards: Mapping[str, str]) -> str | None:
    """Return the position of the next card, or None if the deal is complete."""
    if missing := [pos for pos in OPENING if pos not in cards]:
        return missing[0]
    player, banker, third = _totals_and_third(cards)
    if player_draws(player, banker) and third is None:
        return "P3"
    return "B3" if banker_draws(player, banker, third) and "B3" not in cards else None


def drawing_error(cards: Mapping[str, str], *, complete: bool) -> Text | None:
    """Return how the third cards break the drawing rules, or None if they do not.

    A missing card is an error only if `complete` is true.
    """
    if any(pos not in cards for pos in OPENING):
        return phrases.OPENING_MISSING() if complete else None
    player, banker, third = _totals_and_third(cards)
    if max(player, banker) >= 8:
        if "P3" not in cards and "B3" not in cards:
            return None
        return phrases.PLAYER_NATURAL(total=player) if player >= 8 else phrases.BANKER_NATURAL(total=banker)

    if not player_draws(player, banker) and third is not None:
        return phrases.PLAYER_MUST_STAND(total=player)
    if player_draws(player, banker) and third is None:
        return phrases.PLAYER_MUST_DRAW(total=player) if complete else None

    draws = banker_draws(player, banker, third)
    if draws != ("B3" in cards) and (complete or not draws):
        drew = phrases.PLAYER_DREW_AN if third in (1, 8) else phrases.PLAYER_DREW_A
        move = phrases.PLAYER_STOOD() if third is None else drew(rank=rank(cards["P3"]))
        return (phrases.BANKER_MUST_DRAW if draws else phrases.BANKER_MUST_STAND)(total=banker, move=move)
    return None


def possible_endings(cards: Mapping[str, str], *, player_pair: bool, banker_pair: bool) -> set[Ending]:
    """Return every ending that a deal with these cards and these pairs can have."""
    p3, b3 = (value(cards[pos]) if pos in cards else None for pos in ("P3", "B3"))
    players = opening_totals(cards, "P", pair=player_pair)
    bankers = opening_totals(cards, "B", pair=banker_pair)
    return set().union(
        *(_endings_from(player, banker, p3, b3) for player, banker in product(players, bankers))
    )


def opening_totals(cards: Mapping[str, str], side: str, *, pair: bool) -> set[int]:
    """Return the possible totals of a side's first two cards."""
    any_rank = [f"{each}S" for each in RANKS]
    choices = [[cards[pos]] if pos in cards else any_rank for pos in (f"{side}1", f"{side}2")]
    return {(value(a) + value(b)) % 10 for a, b in product(*choices) if (rank(a) == rank(b)) == pair}


def count_endings(decks: int) -> Counter[Ending]:
    """Count how many of the possible sequences of a shoe's first six cards give each ending."""
    shoe = Counter(value(card) for card in DECK * decks)
    thirds_after = {totals: list(_third_cards(*totals)) for totals in product(VALUES, VALUES)}
    # Those of the six cards that a deal does not use can be any of the remaining cards.
    unused = [perm(shoe.total() - 4 - drawn, 2 - drawn) for drawn in range(3)]
    counts: Counter[tuple[int, int, int | None, int | None]] = Counter()
    for (p1, p2), (b1, b2) in product(combinations_with_replacement(VALUES, 2), repeat=2):
        left = dict(shoe)
        openings = (1 if p1 == p2 else 2) * (1 if b1 == b2 else 2)
        for card in (p1, p2, b1, b2):
            openings *= left[card]
            left[card] -= 1
        player, banker = (p1 + p2) % 10, (b1 + b2) % 10
        for p3, b3 in thirds_after[player, banker]:
            ways = (1 if p3 is None else left[p3]) * (1 if b3 is None else left[b3] - (b3 == p3))
            counts[player, banker, p3, b3] += openings * ways

    endings: Counter[Ending] = Counter()
    for (player, banker, p3, b3), ways in counts.items():
        ending = _ending(player, banker, (p3, b3))
        endings[ending] += ways * unused[ending.card_count - 4]
    return endings


def _totals_and_third(cards: Mapping[str, str]) -> tuple[int, int, int | None]:
    """Return both opening totals, and the value of the player's third card."""
    return total(cards, "P1", "P2"), total(cards, "B1", "B2"), value(cards["P3"]) if "P3" in cards else None


@cache
def _endings_from(player: int, banker: int, p3: int | None, b3: int | None) -> frozenset[Ending]:
    """Return the endings that are possible from these opening totals.

    `p3` and `b3` are the values of the third cards, where they are known to have been dealt.
    """
    return frozenset(
        _ending(player, banker, thirds)
        for thirds in _third_cards(player, banker)
        if p3 in (None, thirds[0]) and b3 in (None, thirds[1])
    )


def _third_cards(player: int, banker: int) -> Iterator[tuple[int | None, int | None]]:
    for p3 in VALUES if player_draws(player, banker) else [None]:
        for b3 in VALUES if banker_draws(player, banker, p3) else [None]:
            yield p3, b3


def _ending(player: int, banker: int, thirds: tuple[int | None, int | None]) -> Ending:
    p3, b3 = thirds
    return Ending((player + (p3 or 0)) % 10, (banker + (b3 or 0)) % 10, 6 - thirds.count(None))

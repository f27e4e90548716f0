"""The strength of a five-card niuniu hand, and how often each hand code wins."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import combinations, combinations_with_replacement
from math import comb, prod
from typing import NamedTuple

from rounds.games.cards import rank_number, suit

NIUNIU, FIVE_FACES, BOMB, FIVE_SMALL = 10, 11, 12, 13
SUITS_RISING = "DCHS"

#: The ranks of some cards as numbers (see `rank_number`), in ascending order.
Heights = tuple[int, ...]


class Strength(NamedTuple):
    """A hand's sort key: the stronger hand has the greater value."""

    code: int
    height: int
    suit: int


class StrengthRange(NamedTuple):
    weakest: Strength
    strongest: Strength


@cache
def code_of(heights: Heights, special_hands: bool) -> int:
    points = [min(each, 10) for each in heights]
    if special_hands:
        if heights[-1] < 5 and sum(points) <= 10:
            return FIVE_SMALL
        if heights.count(heights[2]) == 4:
            return BOMB
        if heights[0] > 10:
            return FIVE_FACES
    if any(sum(three) % 10 == 0 for three in combinations(points, 3)):
        return sum(points) % 10 or NIUNIU
    return 0


def strength(hand: Sequence[str], special_hands: bool) -> Strength:
    return _strength([_sort_key(card) for card in hand], special_hands)


@lru_cache(maxsize=256)
def possible_strengths(known: tuple[str, ...], special_hands: bool) -> Mapping[int, StrengthRange]:
    """Return each code that a hand with these known cards can have, with its least and greatest strength."""
    known_keys = [_sort_key(card) for card in known]
    found: dict[int, list[Strength]] = {}
    for rest in _heights(5 - len(known)):
        for unseen_suit in (0, len(SUITS_RISING) - 1):
            hand = sorted([*known_keys, *((each, unseen_suit) for each in rest)])
            if hand[0][0] != hand[-1][0]:  # a deck has no five of a rank
                possible = _strength(hand, special_hands)
                found.setdefault(possible.code, []).append(possible)
    return {code: StrengthRange(min(strengths), max(strengths)) for code, strengths in found.items()}


def count_winning_codes(special_hands: bool) -> dict[int, int]:
    """Count the ways to deal two hands from one deck, by the code of the higher hand.

    Pairs of hands that share no card are counted by inclusion and exclusion: over every set of cards,
    add or subtract the square of the number of hands that contain it. That takes 32 steps a hand,
    where pairing each hand with each other would take thousands.
    """
    hands = [hand for hand in _heights(5) if _ways(hand)]
    containing: Counter[Heights] = Counter()
    counts: dict[int, int] = {}
    for code in sorted({code_of(hand, special_hands) for hand in hands}):
        for hand in hands:
            if code_of(hand, special_hands) == code:
                ways = _ways(hand)
                for size in range(6):
                    for shared in combinations(hand, size):
                        containing[shared] += ways
        # `containing` combines the sets of cards that differ only in suits, _ways(shared) of them.
        both_at_most = sum((-1) ** len(shared) * n * n // _ways(shared) for shared, n in containing.items())
        counts[code] = both_at_most - sum(counts.values())
    return counts


def _sort_key(card: str) -> tuple[int, int]:
    return rank_number(card), SUITS_RISING.index(suit(card))


def _strength(hand: Sequence[tuple[int, int]], special_hands: bool) -> Strength:
    heights = tuple(sorted(each for each, _ in hand))
    code = code_of(heights, special_hands)
    return Strength(code, heights[2], 0) if code == BOMB else Strength(code, *max(hand))


def _heights(cards: int) -> Iterator[Heights]:
    return combinations_with_replacement(range(1, 14), cards)


@cache
def _ways(heights: Heights) -> int:
    """Return how many sets of cards in one deck have these ranks."""
    return prod(comb(4, heights.count(each)) for each in set(heights))

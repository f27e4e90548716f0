"""The fates of bets (win, push, lose), separate from pay tables. Settlement and the odds both use them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

from common.phrases import game_term
from rounds.games.base import Odds, PayTable


class Fate(NamedTuple):
    """What becomes of a bet.

    It gains `times` the odds on one line of its pay table. With no line, it gains `times` its stake.
    """

    line: str | None
    times: Fraction | int = 1

    def net(self, pays: PayTable) -> Fraction:
        return Fraction(self.times) if self.line is None else self.times * pays[self.line]


WIN = Fate("win")
PUSH = Fate(None, 0)
LOSE = Fate(None, -1)
OTHERWISE = game_term("Any other result")

#: By spot. A spot is left out when a fact that it needs is unknown, and is then refunded whoever won.
Fates = dict[str, Fate]
#: One spot's fates, by the words that tell a player when each is met.
Cases = Mapping[str, Fate]
#: By spot, how many equally likely deals end in each fate.
Chances = Mapping[str, Mapping[Fate, int]]


def pays(odds: int | str) -> dict[str, Fraction]:
    """Return the pay table of a spot that wins in only one way."""
    return {"win": Fraction(odds)}


def wins_if(won: bool) -> Fate:
    return WIN if won else LOSE


def wins_only_if(when: str) -> Cases:
    return {when: WIN, OTHERWISE: LOSE}


def count_fates(classes: Iterable[tuple[Fates, int]]) -> Chances:
    """Count the deals that end in each fate, by spot.

    Each class is a group of deals with the same fates, given as those fates and the number of deals.
    """
    chances: defaultdict[str, Counter[Fate]] = defaultdict(Counter)
    for fates, ways in classes:
        for spot, fate in fates.items():
            chances[spot][fate] += ways
    return dict(chances)


def odds_of(chances: Mapping[Fate, int], pays: PayTable) -> Odds:
    deals = sum(chances.values())
    nets = [(fate.net(pays), Fraction(ways, deals)) for fate, ways in chances.items()]
    mean = sum((net * chance for net, chance in nets), Fraction())
    return Odds(edge=-mean, variance=sum(((net - mean) ** 2 * chance for net, chance in nets), Fraction()))

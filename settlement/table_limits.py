"""A table's limits as they hold for one player: each spot's minimum and maximum."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, islice

from msgspec.structs import replace

from common.errors import Refusal
from common.phrases import LIST, Text, term
from rounds.games import GAMES
from rounds.public_state import TableView, limits
from rounds.table_settings import TableTerms
from settlement import phrases

MOST_CHIPS = 6


@dataclass(frozen=True)
class StakeLimits:
    """What turns a table's limits into a player's: their currency's scale, and their limit set if any."""

    scale: Fraction = Fraction(1)
    least: int = 0
    most: int | None = None
    chips: tuple[int, ...] = ()

    def narrow(self, least: int, most: int) -> tuple[int, int]:
        """Narrow a spot's limits, in minor units. A spot that cannot reach the set's least keeps its own."""
        return (
            least if most < self.least else max(least, self.least),
            most if self.most is None else min(most, self.most),
        )

    def apply(self, table: TableView) -> TableView:
        """Return a table, whose limits are in the player's currency, with narrowed limits and its chips."""
        spots = table.spots
        if self.most is not None:
            narrowed = ((spot, *self.narrow(spot.min, spot.max)) for spot in spots)
            spots = [replace(spot, min=least, max=most) for spot, least, most in narrowed if least <= most]
        if not spots:
            return replace(table, spots=[])
        least, most = min(spot.min for spot in spots), max(spot.max for spot in spots)
        chips = [chip for chip in self.chips if chip <= most] or round_chips(least, most)
        return replace(table, spots=spots, chips=chips)


def round_chips(least: int, most: int) -> list[int]:
    """Return the first chips of 1, 5, 10, 50 and so on that are within the limits, or else the least."""
    round_numbers = (digit * 10**zeros for zeros in count() for digit in (1, 5))
    first = islice((chip for chip in round_numbers if chip >= least), MOST_CHIPS)
    return [chip for chip in first if chip <= most] or [least]


def check_spots(
    terms: TableTerms, number: int, stakes: Counter[str], before: dict[str, int], own: StakeLimits
) -> None:
    """Refuse a slip on a spot that is not open, or whose total there would be outside the limits."""
    spots = terms.open_spots(side_bets_closed=terms.side_bets_closed(number))
    for name, stake in stakes.items():
        if name not in spots:
            raise Refusal(
                "UNKNOWN_SPOT",
                phrases.NO_SUCH_SPOT(spot=name, spots=LIST.join(spot_term(terms, each) for each in spots)),
                422,
            )
        least, most = own.narrow(*limits(Fraction(spots[name].min), Fraction(spots[name].max), own.scale))
        if own.most is not None and least > most:
            raise Refusal("UNKNOWN_SPOT", phrases.SPOT_OUTSIDE_LIMITS(spot=spot_term(terms, name)), 422)
        total = before.get(name, 0) + stake
        if total < least:
            raise Refusal(
                "BELOW_MINIMUM", phrases.BELOW_MINIMUM(spot=spot_term(terms, name), least=least), 422
            )
        if total > most:
            detail = phrases.ABOVE_MAXIMUM(spot=spot_term(terms, name), most=most, total=total)
            raise Refusal("ABOVE_MAXIMUM", detail, 422)


def spot_term(terms: TableTerms, name: str) -> Text:
    return term(GAMES[terms.game].spots[name].label, name)

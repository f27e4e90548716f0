"""Holds a slip to its table's limits: each spot's minimum and maximum, and the cap on exposure."""

import math
from collections import Counter
from fractions import Fraction

from common.errors import Refusal
from rounds.games import GAMES
from rounds.public_state import limits
from rounds.table_settings import TableTerms
from settlement import sql

MICRO = 10**6


def check_spots(
    terms: TableTerms, number: int, stakes: Counter[str], before: dict[str, int], scale: Fraction
) -> None:
    """Refuse a slip on a spot that is not open, or whose total there would be outside the limits."""
    spots = terms.open_spots(side_bets_closed=terms.side_bets_closed(number))
    for name, stake in stakes.items():
        if name not in spots:
            raise Refusal("UNKNOWN_SPOT", f"This round has no spot {name}. It has: {', '.join(spots)}.", 422)
        least, most = limits(Fraction(spots[name].min), Fraction(spots[name].max), scale)
        total = before.get(name, 0) + stake
        if total < least:
            raise Refusal("BELOW_MINIMUM", f"The least on {name} is {least}.", 422)
        if total > most:
            raise Refusal("ABOVE_MAXIMUM", f"The most on {name} is {most}, and this would make {total}.", 422)


def add_exposure(terms: TableTerms, round_id: int, stakes: Counter[str], scale: Fraction) -> None:
    """Add the stakes to each spot's exposure, and refuse the slip if one goes over the table's cap.

    Slips on the same spot wait for its row lock. They lock the rows in the order of the spots' names.
    """
    if terms.max_exposure is None:
        return
    cap = int(terms.max_exposure * MICRO)
    for spot, stake in sorted(stakes.items()):
        cost = math.ceil(stake * GAMES[terms.game].top_odds(spot, terms.rules) * MICRO / scale)
        if (
            cost > cap
            or sql.run_prepared("add_exposure", round=round_id, spot=spot, micro_units=cost)[0][0] > cap
        ):
            raise Refusal(
                "TABLE_EXPOSURE", f"The table cannot take this much more on {spot} in this round.", 422
            )

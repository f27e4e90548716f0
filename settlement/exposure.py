"""A table's cap on what one spot can cost the house in a round."""

import math
from collections import Counter
from fractions import Fraction

from msgspec import Struct

from common import locks
from common.errors import Refusal
from rounds.games import GAMES
from rounds.table_settings import TableTerms
from settlement import phrases, sql
from settlement.slip_rows import Locked
from settlement.table_limits import spot_term

MICRO = 10**6


class _Added(Struct):
    round: int
    spot: str
    micro_units: int


class Exposures:
    """The exposure of each capped round in one transaction. A round is locked when it is first checked."""

    def __init__(self, *, wait: bool) -> None:
        self.wait = wait
        self.stored: dict[int, dict[str, int]] = {}
        self.added: Counter[tuple[int, str]] = Counter()

    def check(
        self, terms: TableTerms, round_id: int, stakes: Counter[str], scale: Fraction
    ) -> dict[str, int]:
        """Return what the stakes would add to each spot, or refuse them if one would go over the cap."""
        if terms.max_exposure is None:
            return {}
        if round_id not in self.stored:
            if not locks.exposure(round_id, wait=self.wait):
                raise Locked
            self.stored[round_id] = dict(sql.run_prepared("read_exposure", round=round_id))
        costs = {}
        for spot, stake in sorted(stakes.items()):
            costs[spot] = math.ceil(stake * GAMES[terms.game].top_odds(spot, terms.rules) * MICRO / scale)
            before = self.stored[round_id].get(spot, 0) + self.added[round_id, spot]
            if before + costs[spot] > int(terms.max_exposure * MICRO):
                raise Refusal("TABLE_EXPOSURE", phrases.TABLE_EXPOSURE(spot=spot_term(terms, spot)), 422)
        return costs

    def add(self, round_id: int, costs: dict[str, int]) -> None:
        self.added.update({(round_id, spot): cost for spot, cost in costs.items()})

    def save(self) -> None:
        if self.added:
            rows = (_Added(round_id, spot, cost) for (round_id, spot), cost in self.added.items())
            sql.run_prepared("add_exposure", added=sql.Records(rows))

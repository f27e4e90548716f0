"""Compares each spot's actual return with its theoretical return, and tests whether chance explains the gap.

All bets on one spot in one round have the same fate, so the trials are rounds and not bets. The test is
Bennett's inequality. It is valid for few rounds and for long odds, where the normal approximation would give
false alarms.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from common import formats
from rounds import table_settings
from rounds.games import GAMES
from rounds.games.base import Odds
from settlement import sql
from settlement.reports import charts
from settlement.reports.sheet import Cell, Column, Flag, Scope, Sheet, columns, share

#: A gap is flagged if honest play would give one as wide, in that direction, less often than this.
UNLIKELY = 1 / 1000
ABOUT = gettext_lazy(
    "What each spot returned per unit staked, against its pay table's exact figure, for the rounds "
    "settled in the period. A spot is flagged if chance would give such a gap less than once in a "
    "thousand times. A bet that can lose more than its stake can return less than nothing. Goodwill "
    "and corrections to earlier rounds have rows of their own, so the totals are those of the Revenue "
    "report."
)


@dataclass
class SpotTotals:
    """The totals of one spot of one game, across all its pay tables and shoes. Amounts are in minor units."""

    rounds: int = 0
    bets: int = 0
    staked: int = 0
    returned: int = 0
    expected: Fraction = Fraction(0)
    variance: float = 0
    #: The most by which one round's return could be above and below its expected return.
    most_above: float = 0
    most_below: float = 0

    @property
    def gap(self) -> Fraction:
        return self.returned - self.expected

    @property
    def chance(self) -> float:
        """Return an upper bound on the probability of a gap this wide."""
        # Rounding down takes up to one minor unit from every bet, and that part of the gap is not random.
        gap, bound = (self.gap, self.most_above) if self.gap > 0 else (-self.gap - self.bets, self.most_below)
        if gap <= 0:
            return 1
        if not self.variance:  # the spot cannot win, as a perfect pair cannot with one deck
            return 0
        u = bound * gap / self.variance
        return math.exp(-self.variance / bound**2 * ((1 + u) * math.log1p(u) - u))

    @property
    def flag(self) -> Flag | None:
        return (
            Flag(_("Pays too much") if self.gap > 0 else _("Pays too little"))
            if self.chance < UNLIKELY
            else None
        )


def by_spot(scope: Scope) -> Sheet:
    records, others = _records(scope)
    rows: list[list[Cell]] = []
    bars = []
    for (game, spot), record in sorted(
        records.items(), key=lambda item: (item[1].flag is None, -item[1].staked)
    ):
        names = pgettext("game", GAMES[game].label), pgettext("game", GAMES[game].spots[spot].label)
        rows.append([*names, *_figures(scope, record), record.flag or _("Within chance")])
        gap = scope.currency.to_major_units(round(record.gap))
        signed = ("+" if gap >= 0 else "") + formats.number(gap)
        bars.append(charts.Bar(formats.labelled(*names), gap, signed, is_flagged=bool(record.flag)))

    for name, record in sorted(others.items()):
        rows.append(
            ["", name, None, scope.money(record.staked), None, None, scope.money(round(record.gap)), ""]
        )

    every = [*records.values(), *others.values()]
    staked = sum(record.staked for record in every)
    actual = share(sum(record.returned for record in every), staked)
    theoretical = share(sum(record.expected for record in every), staked)
    total_gap = scope.money(round(sum(record.gap for record in every)))
    return Sheet(
        columns=[
            *columns(
                words=[_("Game"), _("Spot")],
                figures=[
                    pgettext("count", "Rounds"),
                    pgettext("total", "Stakes"),
                    pgettext("return", "Actual"),
                    pgettext("return", "Theoretical"),
                    pgettext("return", "Gap"),
                ],
            ),
            Column(pgettext("return", "Verdict")),
        ],
        rows=rows,
        totals=[_("Total"), "", None, scope.money(staked), actual, theoretical, total_gap, ""],
        headline={
            _("Actual return"): actual,
            _("Theoretical return"): theoretical,
            pgettext("total", "Stakes"): scope.money(staked),
            _("Spots flagged"): sum(bool(record.flag) for record in records.values()),
        },
        chart=charts.ranked(_("Returned above or below theory"), bars, unit=scope.currency.code),
    )


def _figures(scope: Scope, record: SpotTotals) -> list[Cell]:
    shares = (share(part, record.staked) for part in (record.returned, record.expected))
    return [record.rounds, scope.money(record.staked), *shares, scope.money(round(record.gap))]


def _records(scope: Scope) -> tuple[dict[tuple[str, str], SpotTotals], dict[str, SpotTotals]]:
    """Return the totals of each game's spots, and of what is no sample of a pay table, by its name."""
    records: dict[tuple[str, str], SpotTotals] = defaultdict(SpotTotals)
    others: dict[str, SpotTotals] = defaultdict(SpotTotals)
    found = sql.run("report_spots", **scope.sql_params)
    for digest, decks, spot, is_sample, rounds, bets, staked, revenue, squares, largest in found:
        if not spot:
            others[_("Goodwill")].returned -= revenue
            continue
        table = table_settings.for_betting(digest)
        game = GAMES[table.game]
        edge, variance = _odds(digest, decks)[spot]
        record = records[table.game, spot] if is_sample else others[_("Corrections to earlier rounds")]
        record.rounds += rounds
        record.bets += bets
        record.staked += staked
        record.returned += staked - revenue
        record.expected += staked * (1 - edge)
        record.variance += squares * float(variance)
        above = game.top_odds(spot, table.rules) + edge
        below = game.hold_multiple(spot, table.rules) - edge
        record.most_above = max(record.most_above, largest * float(above))
        record.most_below = max(record.most_below, largest * float(below))
    return records, others


@lru_cache(maxsize=1024)
def _odds(digest: str, decks: int | None) -> dict[str, Odds]:
    return table_settings.for_betting(digest).odds(decks)

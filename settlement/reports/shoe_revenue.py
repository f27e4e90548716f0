"""The money of one shoe, from its rounds' tallies, whenever they were booked. Open bets are not in it."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from django.db.models import Q, Sum

from rounds.models import Round, Shoe
from settlement.models import Currency, Tally
from settlement.reports.sheet import share


class Totals(NamedTuple):
    """Amounts are in minor units."""

    currency: Currency
    sandbox: bool
    bets: int
    stakes: int
    revenue: int
    corrected: int

    @property
    def returns(self) -> int:
        return self.stakes - self.revenue

    @property
    def margin(self) -> Fraction | None:
        return share(self.revenue, self.stakes)


def totals(shoe: Shoe) -> list[Totals]:
    """Return the totals in each currency. Those of sandbox operators are kept apart, and come last."""
    currencies = Currency.objects.in_bulk()
    sums = (
        Tally.objects.filter(round__shoe=shoe)
        .values_list("currency", "operator__sandbox")
        .annotate(
            Sum("bets"),
            Sum("staked"),
            gross=Sum("revenue"),
            corrected=Sum("revenue", filter=Q(is_correction=True), default=0),
        )
        .order_by("operator__sandbox", "currency")
    )
    return [Totals(currencies[code], *figures) for code, *figures in sums]


def by_round(rounds: Sequence[Round]) -> dict[int, list[tuple[Currency, int]]]:
    """Return each round's revenue in each currency, by the round's id. Sandbox operators are left out."""
    currencies = Currency.objects.in_bulk()
    tallies = Tally.objects.filter(round__in=rounds, operator__sandbox=False)
    found = defaultdict(list)
    for round_id, code, revenue in (
        tallies.values_list("round", "currency").annotate(Sum("revenue")).order_by("currency")
    ):
        found[round_id].append((currencies[code], revenue))
    return found

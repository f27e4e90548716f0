"""What blackjack dealers were seen to pay wrongly. These are chips on a table, and touch no wallet."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction

from django.db.models import Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from rounds.blackjack.chips import major_units
from rounds.models import SeatPayout
from settlement.reports import cells, charts
from settlement.reports.charts import Bar, Chart
from settlement.reports.sheet import Cell, Money, Scope, Sheet, columns, share

ABOUT = gettext_lazy(
    "Mispays that the cameras saw, in the currency of their chips. One that is dismissed, or cleared by a "
    "new revision, is a reversal on the day of that change. A payout counts as checked only if its amount "
    "was."
)
AMOUNTS = ("overpaid", "underpaid")


@dataclass
class Line:
    """One table's figures in one currency. Amounts are in whole units, since their exponents can differ."""

    table: str
    #: None if the chips were not read, and empty if they name no currency.
    currency: str | None
    checked: int = 0
    mispays: int = 0
    reversals: int = 0
    found: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    reversed: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))

    @property
    def is_empty(self) -> bool:
        amounts = [*self.found.values(), *self.reversed.values()]
        return not any([self.checked, self.mispays, self.reversals, *amounts])

    def as_row(self, share_checked: Fraction | None) -> list[Cell]:
        return [
            self.table,
            _("Chips not read") if self.currency is None else self.currency or _("No currency"),
            self.checked,
            self.mispays,
            share(self.mispays, self.checked),
            *self._money(self.found),
            self.reversals,
            *self._money(self.reversed),
            share_checked,
        ]

    def _money(self, amounts: dict[str, Decimal]) -> list[Money | None]:
        return [None if self.currency is None else Money(amounts[name], self.currency) for name in AMOUNTS]


def by_table(scope: Scope) -> Sheet:
    rows = SeatPayout.objects.filter(scope.covers("at"))
    lines = _lines(rows)
    shares, overall = _shares_checked(rows, scope)
    of_table: Counter[str] = Counter()
    for line in lines:
        of_table[line.table] += line.mispays
    seats, wrong = sum(line.checked for line in lines), of_table.total()
    reversals = sum(line.reversals for line in lines)
    return Sheet(
        columns=columns(
            words=[_("Table"), _("Currency")],
            figures=[
                _("Seats checked"),
                pgettext("count", "Mispays"),
                pgettext("of mispays", "Rate"),
                pgettext("amount", "Overpaid"),
                pgettext("amount", "Underpaid"),
                pgettext("of mispays", "Reversals"),
                _("Overpaid, reversed"),
                _("Underpaid, reversed"),
                _("Table's payouts checked"),
            ],
        ),
        rows=[line.as_row(shares.get(line.table)) for line in lines],
        totals=[
            _("Total"),
            "",
            seats,
            wrong,
            share(wrong, seats),
            None,
            None,
            reversals,
            None,
            None,
            overall,
        ],
        headline={
            pgettext("count", "Mispays"): wrong,
            pgettext("of mispays", "Reversals"): reversals,
            _("Seats checked"): seats,
            pgettext("of mispays", "Rate"): share(wrong, seats),
            _("Payouts checked"): overall,
        },
        chart=_over_time(rows, scope),
        more_charts=[
            charts.amounts(_("Mispays by table"), ((table, Decimal(n)) for table, n in of_table.items())),
            _least_checked(shares),
        ],
        nothing=_("No blackjack payout was checked"),
    )


def _found(column: str) -> Sum:
    return Sum(column, filter=Q(**{f"{column}__gt": 0}) | Q(restates=True), default=0)


def _reversed(column: str) -> Sum:
    """Return the sum of what was taken back, which is negative."""
    return Sum(column, filter=Q(**{f"{column}__lt": 0}, restates=False), default=0)


def _lines(rows: QuerySet[SeatPayout]) -> list[Line]:
    """Return the lines, with the most mispays first. A table with nothing checked has one too."""
    sums = rows.values("table__code", "currency", "exponent").annotate(
        seats=Sum("checked"),
        **{f"{name}_found": _found(name) for name in ("mispays", *AMOUNTS)},
        **{f"{name}_reversed": _reversed(name) for name in ("mispays", *AMOUNTS)},
    )
    lines: dict[tuple[str, str | None], Line] = {}
    for row in sums:
        table, code, exponent = row["table__code"], row["currency"], row["exponent"]
        currency = None if exponent is None and not code else code
        line = lines.setdefault((table, currency), Line(table, currency))
        line.checked += row["seats"]
        line.mispays += row["mispays_found"]
        line.reversals -= row["mispays_reversed"]
        for name in AMOUNTS:
            line.found[name] += major_units(row[f"{name}_found"], code, exponent)
            line.reversed[name] -= major_units(row[f"{name}_reversed"], code, exponent)
    with_figures = {line.table for line in lines.values() if not line.is_empty}
    shown = [line for line in lines.values() if not (line.is_empty and line.table in with_figures)]
    return sorted(shown, key=lambda line: (-line.mispays, line.table, line.currency or ""))


def _shares_checked(rows: QuerySet[SeatPayout], scope: Scope) -> tuple[dict[str, Fraction], Fraction | None]:
    """Return the share of payouts that were checked at each table, and at all of them.

    Only the period's own rounds count. A revision of an earlier one could take the share above 100%.
    """
    own = rows.filter(round__arrived_at__gte=scope.start)
    sums = list(own.values_list("table__code").annotate(Sum("payouts_checked"), Sum("payouts")))
    shares = {table: Fraction(checked, payouts) for table, checked, payouts in sums if payouts}
    return shares, share(sum(row[1] for row in sums), sum(row[2] for row in sums))


def _over_time(rows: QuerySet[SeatPayout], scope: Scope) -> Chart:
    days = rows.exclude(mispays=0).values_list(TruncDate("at", tzinfo=scope.zone))
    by_day = {day: Decimal(count) for day, count in days.annotate(found=_found("mispays"))}
    return charts.over_time(pgettext("count", "Mispays"), by_day, scope.first, scope.last)


def _least_checked(shares: dict[str, Fraction]) -> Chart:
    lowest = sorted(shares.items(), key=lambda item: (item[1], item[0]))[: charts.MOST_BARS]
    bars = [
        Bar(table, Decimal(round(part * 10**4)).scaleb(-2), cells.as_text(part)) for table, part in lowest
    ]
    return Chart(_("Payouts checked by table, the lowest first"), bars)

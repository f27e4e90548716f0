"""Stakes, returns and gross gaming revenue, from the tallies that settlement writes."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from django.db.models import F, Max, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext, pgettext_lazy

from settlement.books import Period
from settlement.models import Currency, Tally
from settlement.reports import charts
from settlement.reports.sheet import Cell, Scope, Sheet, columns, share

ABOUT = gettext_lazy(
    "Bets count on the day that they were settled, and a correction on the day that it was made, so a "
    "closed day never changes. Refunded bets are left out. Goodwill counts as a return."
)
FIGURES = (
    pgettext_lazy("count", "Bets"),
    pgettext_lazy("total", "Stakes"),
    pgettext_lazy("total", "Returns"),
    gettext_lazy("Revenue"),
    gettext_lazy("Of it, corrections"),
    pgettext_lazy("of revenue", "Margin"),
)
SUMS = ("bet_count", "stakes", "gross", "corrected")


def by_day(scope: Scope) -> Sheet:
    days = list(_sums(scope, label=TruncDate("booked_at", tzinfo=scope.zone)).order_by("-label"))
    revenue = {day["label"]: scope.currency.to_major_units(day["gross"]) for day in days}
    chart = charts.over_time(_("Revenue"), revenue, scope.first, scope.last, unit=scope.currency.code)
    return replace(_sheet(scope, _("Day"), days, chart.title), chart=chart)


def by_table(scope: Scope) -> Sheet:
    return _sheet(scope, _("Table"), list(_sums(scope, label=F("round__table__code"))), _("Revenue by table"))


def by_operator(scope: Scope) -> Sheet:
    return _sheet(
        scope, _("Operator"), list(_sums(scope, label=F("operator__name"))), _("Revenue by operator")
    )


def by_operator_in_each_currency(day: date) -> list[tuple[Scope, Sheet]]:
    """Return a day's revenue by operator, for each currency that has any."""
    period = Period.of_days(day, day, timezone.get_current_timezone())
    tallies = Tally.objects.filter(period.covers("booked_at"), operator__sandbox=False)
    currencies = Currency.objects.filter(pk__in=tallies.values("currency").distinct()).order_by("pk")
    scopes = [Scope(day, day, currency, limit=charts.MOST_BARS) for currency in currencies]
    return [(scope, by_operator(scope)) for scope in scopes]


def by_dealer(scope: Scope) -> Sheet:
    """Return revenue by source and dealer, because a dealer's id is unique only within a source."""
    dealers = _sums(scope, source=F("round__source__name"), dealer=F("round__dealer_id"))
    groups = list(dealers.annotate(name=Max("round__dealer_name")))
    for group in groups:
        who = " ".join(filter(None, [group["name"], group["dealer"] and f"({group['dealer']})"]))
        group["label"] = _("%(who)s, %(source)s") % {
            "who": who or _("No dealer named"),
            "source": group["source"],
        }
    return _sheet(scope, _("Dealer"), groups, _("Revenue by dealer"))


def _sums(scope: Scope, **keys: Any) -> QuerySet[Tally, dict[str, Any]]:
    sums: QuerySet[Tally, dict[str, Any]] = (
        scope.tallies()
        .values(**keys)
        .annotate(
            bet_count=Sum("bets"),
            stakes=Sum("staked"),
            gross=Sum("revenue"),
            corrected=Sum("revenue", filter=Q(is_correction=True), default=0),
        )
    )
    return sums.order_by("-gross", *keys)


def _sheet(scope: Scope, subject: str, groups: Sequence[dict[str, Any]], chart_title: str) -> Sheet:
    def figures(bets: int, stakes: int, gross: int, corrected: int) -> list[Cell]:
        return [bets, *map(scope.money, (stakes, stakes - gross, gross, corrected)), share(gross, stakes)]

    totals = figures(*(sum(group[name] for group in groups) for name in SUMS))
    return Sheet(
        columns=columns(words=[subject], figures=FIGURES),
        rows=[[group["label"], *figures(*(group[name] for name in SUMS))] for group in groups],
        totals=[_("Total"), *totals],
        headline={
            _("Gross gaming revenue"): totals[3],
            pgettext("total", "Stakes"): totals[1],
            pgettext("total", "Returns"): totals[2],
            pgettext("of revenue", "Margin"): totals[5],
        },
        chart=charts.amounts(
            chart_title,
            ((group["label"], scope.currency.to_major_units(group["gross"])) for group in groups),
            unit=scope.currency.code,
        ),
    )

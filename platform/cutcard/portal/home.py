"""The portal's first page: the latest revenue, and the terms that the provider has set."""

from collections import Counter, defaultdict
from datetime import date
from typing import Any, NamedTuple

from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from cutcard.backoffice.finance import reports, wallet_calls
from cutcard.backoffice.finance.operator_settings import credit_in_use
from cutcard.backoffice.kit.pages import page
from settlement import books
from settlement.books import Period
from settlement.models import Currency, Operator
from settlement.table_access import Access

PERIODS = {
    "Today": _("Revenue today"),
    "Yesterday": _("Revenue yesterday"),
    "This month": _("Revenue this month"),
}


class Revenue(NamedTuple):
    currency: Currency
    bets: int
    staked: int
    revenue: int


@require_safe
def show(request: Any) -> HttpResponse:
    operator: Operator = request.portal_operator
    days, currencies = reports.periods(operator.zone), Currency.objects.in_bulk()
    return page(
        request,
        "portal/home.html",
        title=operator.name,
        operator=operator,
        periods=[
            (heading, *days[name], _revenue(operator, *days[name], currencies))
            for name, heading in PERIODS.items()
        ],
        tables=[table for table in Access.of_operator(operator).every_table() if table.shown],
        limit_sets=operator.limit_sets.select_related("currency").order_by("currency", "min", "name"),
        credit_used=None
        if operator.credit_limit is None or operator.is_seamless
        else credit_in_use(operator),
        stuck_calls=wallet_calls.attention_count(request),
    )


def _revenue(operator: Operator, first: date, last: date, currencies: dict[str, Currency]) -> list[Revenue]:
    sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for total in books.control_totals(operator, Period.of_days(first, last, operator.zone)):
        sums[total.currency].update(bets=total.bets, staked=total.staked, revenue=total.revenue)
    return [Revenue(currencies[code], **each) for code, each in sums.items()]

"""Finance's reports. Each reads only rows that never change, by the time at which they were recorded."""

from django.utils.translation import gettext_lazy

from settlement.reports import balances, corrections, mispays, return_by_spot, revenue, wins
from settlement.reports.sheet import Report

#: By the path of its page.
REPORTS: dict[str, Report] = {
    "revenue": Report(gettext_lazy("Revenue"), gettext_lazy("By day"), revenue.ABOUT, revenue.by_day),
    "revenue/tables": Report(
        gettext_lazy("Revenue"), gettext_lazy("By table"), revenue.ABOUT, revenue.by_table
    ),
    "revenue/operators": Report(
        gettext_lazy("Revenue"), gettext_lazy("By operator"), revenue.ABOUT, revenue.by_operator
    ),
    "revenue/dealers": Report(
        gettext_lazy("Revenue"), gettext_lazy("By dealer"), revenue.ABOUT, revenue.by_dealer
    ),
    "returns": Report(gettext_lazy("Return by spot"), "", return_by_spot.ABOUT, return_by_spot.by_spot),
    "balances": Report(
        gettext_lazy("Balances"), gettext_lazy("Owed to players"), balances.ABOUT, balances.by_operator
    ),
    "balances/debts": Report(
        gettext_lazy("Balances"), gettext_lazy("Owed by players"), balances.ABOUT, balances.debts
    ),
    "wins": Report(gettext_lazy("Large wins"), "", wins.ABOUT, wins.large, has_floor=True),
    "corrections": Report(
        gettext_lazy("Corrections and voids"),
        "",
        corrections.ABOUT,
        corrections.corrections_and_voids,
        after_currency=1,
    ),
    "mispays": Report(
        gettext_lazy("Blackjack mispays"),
        "",
        mispays.ABOUT,
        mispays.by_table,
        has_currency=False,
        has_operator=False,
    ),
}

"""Finance's reports. Each reads only rows that never change, by the time at which they were recorded."""

from settlement.reports import balances, corrections, mispays, return_by_spot, revenue, wins
from settlement.reports.sheet import Report

#: By the path of its page.
REPORTS: dict[str, Report] = {
    "revenue": Report("Revenue", "By day", revenue.ABOUT, revenue.by_day),
    "revenue/tables": Report("Revenue", "By table", revenue.ABOUT, revenue.by_table),
    "revenue/operators": Report("Revenue", "By operator", revenue.ABOUT, revenue.by_operator),
    "revenue/dealers": Report("Revenue", "By dealer", revenue.ABOUT, revenue.by_dealer),
    "returns": Report("Return by spot", "", return_by_spot.ABOUT, return_by_spot.by_spot),
    "balances": Report("Balances", "Owed to players", balances.ABOUT, balances.by_operator),
    "balances/debts": Report("Balances", "Owed by players", balances.ABOUT, balances.debts),
    "wins": Report("Large wins", "", wins.ABOUT, wins.large, has_floor=True),
    "corrections": Report(
        "Corrections and voids",
        "",
        corrections.ABOUT,
        corrections.corrections_and_voids,
        after_currency=1,
    ),
    "mispays": Report(
        "Blackjack mispays",
        "",
        mispays.ABOUT,
        mispays.by_table,
        has_currency=False,
        has_operator=False,
    ),
}

from typing import Any

from django.http import HttpRequest

from cutcard.backoffice import navigation
from cutcard.backoffice.navigation import Link


def _pick(*titles: str) -> list[Link]:
    links = {link.title: link for section in navigation.SECTIONS.values() for link in section}
    return [links[title] for title in titles]


SECTIONS: dict[str, list[Link]] = {
    "Support": [
        Link("Home", "home", "index", "settlement.view_tally"),
        *_pick("Search", "Players", "Bets", "Refused bets", "Rounds"),
    ],
    "Finance": _pick("Revenue", "Ledger", "Wallet calls", "Balances", "Large wins", "Monthly statements"),
}


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    return navigation.sidebar(request, SECTIONS)

from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext_noop as _

from cutcard.backoffice import navigation
from cutcard.backoffice.kit.pages import operator_of
from cutcard.backoffice.navigation import Link


def _pick(*titles: str) -> list[Link]:
    links = {link.title: link for section in navigation.SECTIONS.values() for link in section}
    return [links[title] for title in titles]


SECTIONS: dict[str, list[Link]] = {
    _("Support"): [
        Link(_("Home"), "home", "index", "settlement.view_tally"),
        *_pick("Search", "Players", "Bets", "Refused bets", "Rounds"),
    ],
    _("Finance"): _pick("Revenue", "Ledger", "Wallet calls", "Balances", "Large wins", "Monthly statements"),
}


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    operator = operator_of(request)
    unused = [] if operator and operator.is_seamless else _pick("Wallet calls")
    offered = {title: [link for link in links if link not in unused] for title, links in SECTIONS.items()}
    return navigation.sidebar(request, offered)

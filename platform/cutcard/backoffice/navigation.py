"""The sidebar. A link shows only to those who hold its permission, and a section only if it has links."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_noop as _

from cutcard.backoffice.finance import wallet_calls


class Link(NamedTuple):
    title: str  # in English, as are the sections' names; `sidebar` translates them
    icon: str  # a Material Symbol
    url_name: str
    permission: str
    #: Returns the count to show beside the title, if there is one.
    badge: Callable[[HttpRequest], str] | None = None


SECTIONS: dict[str, list[Link]] = {
    _("Floor"): [
        Link(_("Board"), "space_dashboard", "index", "tables.view_table"),
        Link(_("Tables"), "table_restaurant", "tables_table_changelist", "tables.view_table"),
        Link(_("Rounds"), "playing_cards", "rounds_round_changelist", "rounds.view_round"),
        Link(_("Shoes"), "stacks", "rounds_shoe_changelist", "rounds.view_shoe"),
        Link(_("Incidents"), "warning", "tables_incident_changelist", "tables.view_incident"),
        Link(_("Blackjack"), "videocam", "rounds_blackjackround_changelist", "rounds.view_blackjackround"),
        Link(_("Search"), "search", "finance_search", "rounds.view_round"),
    ],
    _("Finance"): [
        Link(_("Disputes"), "gavel", "settlement_dispute_changelist", "settlement.view_dispute"),
        Link(
            _("Wallet calls"),
            "sync_alt",
            "settlement_walletcall_changelist",
            "settlement.view_walletcall",
            wallet_calls.attention_count,
        ),
        Link(_("Day's close"), "event_available", "report_close", "settlement.view_tally"),
        Link(_("Players"), "group", "settlement_player_changelist", "settlement.view_player"),
        Link(_("Bets"), "poker_chip", "settlement_bet_changelist", "settlement.view_bet"),
        Link(_("Refused bets"), "block", "settlement_refusedbet_changelist", "settlement.view_refusedbet"),
        Link(_("Ledger"), "receipt_long", "settlement_entry_changelist", "settlement.view_entry"),
        Link(_("Adjustments"), "tune", "settlement_adjustment_changelist", "settlement.view_adjustment"),
        Link(
            _("Monthly statements"),
            "request_quote",
            "settlement_monthlystatement_changelist",
            "settlement.view_monthlystatement",
        ),
    ],
    _("Reports"): [
        Link(_("Revenue"), "bar_chart", "report_revenue", "settlement.view_tally"),
        Link(_("Return by spot"), "percent", "report_returns", "settlement.view_tally"),
        Link(_("Balances"), "account_balance_wallet", "report_balances", "settlement.view_tally"),
        Link(_("Large wins"), "trophy", "report_wins", "settlement.view_tally"),
        Link(_("Corrections and voids"), "history", "report_corrections", "settlement.view_tally"),
        Link(_("Blackjack mispays"), "rule", "report_mispays", "settlement.view_tally"),
    ],
    _("Set-up"): [
        Link(_("Sources"), "videocam", "tables_source_changelist", "tables.view_source"),
        Link(_("Source tables"), "cable", "tables_sourcetable_changelist", "tables.view_sourcetable"),
        Link(_("Alerts"), "notifications", "tables_alertchannel_changelist", "tables.view_alertchannel"),
        Link(_("Operators"), "storefront", "settlement_operator_changelist", "settlement.view_operator"),
        Link(
            _("Portal logins"), "passkey", "settlement_portallogin_changelist", "settlement.view_portallogin"
        ),
        Link(_("Currencies"), "payments", "settlement_currency_changelist", "settlement.view_currency"),
    ],
    _("Oversight"): [
        Link(_("Staff"), "badge", "auth_user_changelist", "auth.view_user"),
        Link(_("Staff log"), "history", "tables_staffaction_changelist", "tables.view_staffaction"),
    ],
}


def sidebar(request: HttpRequest, offered: dict[str, list[Link]] = SECTIONS) -> list[dict[str, Any]]:
    sections = {
        title: {
            reverse(f"admin:{link.url_name}"): link
            for link in links
            if request.user.has_perm(link.permission)
        }
        for title, links in offered.items()
    }
    around = [url for links in sections.values() for url in links if request.path.startswith(url)]
    here = max(around, key=len, default=None)
    if here == reverse("admin:index") != request.path:
        here = None
    return [
        {
            "title": gettext(title),
            "items": [
                {
                    "title": gettext(link.title),
                    "icon": link.icon,
                    "link": url,
                    "active": url == here,
                    "badge": link.badge and link.badge(request),
                }
                for url, link in links.items()
            ],
        }
        for title, links in sections.items()
        if links
    ]

"""The ledger's pages."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib import admin
from django.db.models import F, Q, QuerySet, Sum
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cutcard.backoffice.finance.row_filters import LedgerFilter
from cutcard.backoffice.finance.row_lists import FilteredListAdmin
from settlement.models import Account, Currency, Entry, Player
from settlement.reports.cells import as_csv_value


@admin.register(Entry)
class EntryAdmin(FilteredListAdmin):
    title = gettext_lazy("Ledger")
    csv_name = "ledger"
    lede = gettext_lazy("Every movement of money, newest first. No row is ever changed or deleted.")
    rows_template = "backoffice/finance/rows/ledger.html"
    filter_form = LedgerFilter
    csv_header = (
        *("Row", "Time", "Time zone", "Operator", "Player", "Cause", "From", "To"),
        *("Amount", "Wallet change", "Wallet after", "Currency", "Round", "Bet", "Reference"),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        return self.own_rows(request).prefetch_related("player__operator", "currency", "round")

    def indexed_by_player(self, rows: QuerySet[Entry]) -> QuerySet[Entry]:
        """Return the rows that touch a wallet. Only those are indexed by player."""
        return rows.filter(balance_after__isnull=False)

    def sums(self, of_player: Player | None) -> dict[str, Any]:
        if of_player:
            return {_("Net to the wallet"): _net_to(Account.WALLET)}
        return {
            _("Net to wallets"): _net_to(Account.WALLET),
            _("Net to open bets"): _net_to(Account.IN_PLAY),
            _("Net to the house"): _net_to(Account.HOUSE),
        }

    def csv_rows(self, rows: QuerySet[Entry]) -> Iterator[Sequence[object]]:
        currencies, zone = Currency.objects.in_bulk(), timezone.get_current_timezone_name()
        named = rows.annotate(
            operator_name=F("player__operator__name"),
            external_id=F("player__external_id"),
            key=F("round__key"),
        )
        for row in named:
            major = currencies[row.currency_id].to_major_units
            after = None if row.balance_after is None else major(row.balance_after)
            yield (
                *(row.pk, as_csv_value(row.created_at), zone, row.operator_name, row.external_id),
                *(row.cause, row.from_account, row.to_account, major(row.amount), major(row.wallet_change)),
                *(after, row.currency_id, row.key, row.bet_id, row.reference),
            )


def _net_to(account: Account) -> Any:
    received, sent = (
        Sum("amount", filter=Q(**{end: account}), default=0) for end in ("to_account", "from_account")
    )
    return received - sent

"""The ledger's pages."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from cutcard.backoffice.finance.row_lists import RowListAdmin, newest_of
from cutcard.backoffice.kit.paging import Page
from settlement.models import Entry, Player


@admin.register(Entry)
class EntryAdmin(RowListAdmin):
    title = "Ledger"
    lede = "Every movement of money, newest first. No row is ever changed or deleted."
    rows_template = "backoffice/finance/rows/ledger.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        return Entry.objects.prefetch_related("player", "currency", "round")

    def of_player(self, request: HttpRequest, player: Player) -> Page:
        """Return a page of the player's rows that touch a wallet. Only those are indexed by player."""
        return newest_of(
            request, self.get_queryset(request).filter(player=player, balance_after__isnull=False)
        )

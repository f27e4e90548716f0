"""The pages of bets and of refused bets."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from cutcard.backoffice.finance.row_lists import RowListAdmin
from cutcard.backoffice.kit.pages import page
from settlement.models import Bet, Entry, RefusedBet


@admin.register(Bet)
class BetAdmin(RowListAdmin):
    title = "Bets"
    lede = "Every accepted bet, newest first."
    rows_template = "backoffice/finance/rows/bets.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Bet]:
        return Bet.objects.prefetch_related("player", "currency", "round")

    def detail(self, request: HttpRequest, row: Bet) -> HttpResponse:
        entries = Entry.objects.filter(round=row.round_id, bet=row).select_related("currency")
        return page(
            request,
            "backoffice/finance/bet.html",
            title=f"Bet {row.pk}",
            original=row,
            bet=row,
            entries=sorted(entries, key=lambda entry: entry.pk),
        )


@admin.register(RefusedBet)
class RefusedBetAdmin(RowListAdmin):
    title = "Refused bets"
    lede = "Slips that were turned away, and what the player was told. They cost nothing."
    rows_template = "backoffice/finance/rows/refusals.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[RefusedBet]:
        return RefusedBet.objects.prefetch_related("player__currency")

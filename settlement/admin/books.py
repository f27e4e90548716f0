"""Bets, refused bets and the ledger. These grow without end, so a list is never counted or searched."""

from typing import Any

from django.contrib import admin
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from rounds.models import Round
from settlement import search
from settlement.models import Bet, Entry, Player, RefusedBet
from tables.admin.base import page
from tables.admin.pages import PagesAdmin
from tables.admin.paging import Page, newest_first


def newest_of(request: HttpRequest, rows: QuerySet[Any]) -> Page:
    """A page of one player's or one round's rows.

    The key is an expression so that they are found by their own index and then sorted. By the plain id, the
    database may walk back through everybody's rows in the hope of meeting theirs soon.
    """
    return newest_first(request, rows.annotate(place=F("pk") + 0), key="place")


class BookAdmin(PagesAdmin):
    """A list, newest first, that `?round=` or `?player=` narrows."""

    title: str
    lede: str
    rows_template: str

    def of_player(self, request: HttpRequest, player: Player) -> Page:
        return newest_of(request, self.get_queryset(request).filter(player=player))

    def listing(self, request: HttpRequest) -> HttpResponse:
        rows = self.get_queryset(request)
        of_round = of_player = None
        if "round" in request.GET:
            of_round = get_object_or_404(Round, pk=search.as_id(request.GET["round"]))
            shown = newest_of(request, rows.filter(round_id=of_round.pk))
        elif "player" in request.GET:
            of_player = get_object_or_404(Player, pk=search.as_id(request.GET["player"]))
            shown = self.of_player(request, of_player)
        else:
            shown = newest_first(request, rows)
        return page(
            request,
            "admin/finance/book.html",
            title=self.title,
            lede=self.lede,
            rows_template=self.rows_template,
            page=shown,
            of_round=of_round,
            of_player=of_player,
        )

    def detail(self, request: HttpRequest, row: Any) -> HttpResponse:
        return page(
            request,
            "admin/finance/book.html",
            title=str(row),
            original=row,
            rows_template=self.rows_template,
            page=Page([row], None, None),
        )


@admin.register(Bet)
class BetAdmin(BookAdmin):
    title = "Bets"
    lede = "Every accepted bet, newest first."
    rows_template = "admin/finance/rows/bets.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Bet]:
        return Bet.objects.prefetch_related("player", "currency", "round")

    def detail(self, request: HttpRequest, row: Bet) -> HttpResponse:
        entries = Entry.objects.filter(round=row.round_id, bet=row).select_related("currency")
        return page(
            request,
            "admin/finance/bet.html",
            title=f"Bet {row.pk}",
            original=row,
            bet=row,
            entries=sorted(entries, key=lambda entry: entry.pk),
        )


@admin.register(RefusedBet)
class RefusedBetAdmin(BookAdmin):
    title = "Refused bets"
    lede = "Slips that were turned away, and what the player was told. They cost nothing."
    rows_template = "admin/finance/rows/refusals.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[RefusedBet]:
        return RefusedBet.objects.prefetch_related("player__currency")


@admin.register(Entry)
class EntryAdmin(BookAdmin):
    title = "Ledger"
    lede = "Every movement of money, newest first. No row is ever changed or deleted."
    rows_template = "admin/finance/rows/ledger.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        return Entry.objects.prefetch_related("player", "currency", "round")

    def of_player(self, request: HttpRequest, player: Player) -> Page:
        """Only the rows that touch a wallet are indexed by player."""
        return newest_of(
            request, self.get_queryset(request).filter(player=player, balance_after__isnull=False)
        )

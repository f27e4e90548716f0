"""The lists of bets, refused bets and the ledger. They grow without end, so none is counted or searched."""

from typing import Any

from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from cutcard.backoffice.kit.model_admin import BackOfficeAdmin
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.paging import Page, newest_first
from rounds.models import Round
from settlement import search
from settlement.models import Player


def newest_of(request: HttpRequest, rows: QuerySet[Any]) -> Page:
    """Return a page of one player's or one round's rows.

    The key is an expression so that they are found by their own index and then sorted. By the plain id, the
    database may scan the whole table backwards, expecting to find enough matches early.
    """
    return newest_first(request, rows.annotate(place=F("pk") + 0), key="place")


class RowListAdmin(BackOfficeAdmin):
    """A list, newest first, that `?round=` or `?player=` narrows."""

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
            "backoffice/finance/row_list.html",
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
            "backoffice/finance/row_list.html",
            title=str(row),
            original=row,
            rows_template=self.rows_template,
            page=Page([row], None, None),
        )

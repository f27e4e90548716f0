"""The lists of bets, the ledger and the like. They grow without end, so no page reads one whole."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, ClassVar

from django.contrib import messages
from django.db.models import Count, Exists, F, Max, Min, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from common import formats, replica
from cutcard.backoffice.finance.row_filters import RowFilter
from cutcard.backoffice.kit import csv_export
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin
from cutcard.backoffice.kit.pages import operator_of, page
from cutcard.backoffice.kit.paging import CURSOR, PAGE_SIZE, Page, newest_first
from rounds.models import Round
from settlement import search
from settlement.models import Bet, Currency, Entry, Player

#: With a filter that no index serves, one page looks through at most this many ids.
MAX_SPAN = 500_000
#: A player who has more rows than this gets totals only for chosen days.
MOST_ADDED_UP = 1000
#: More than the clocks of two servers differ by.
CLOCK_MARGIN = timedelta(hours=1)


def newest_of_player(request: HttpRequest, rows: QuerySet[Any], player: Player) -> Page:
    """Return a page of those of `rows` that are a player's, however many older ones the player has."""
    if rows.model is Entry:
        # A range, as with one player the database may walk down the whole ledger in place of their index.
        theirs = rows.filter(player__gte=player.pk, player__lte=player.pk)
        return newest_first(request, theirs, group="player_id")
    theirs = rows.filter(player=player)
    if rows.model is Bet:
        theirs = _near_the_page(request, theirs)
    return newest_of(request, theirs)


def _near_the_page(request: HttpRequest, bets: QuerySet[Bet]) -> QuerySet[Bet]:
    """Narrow a player's bets to the times of the page that is asked for. They are indexed only by time."""
    if last_shown := Bet.objects.filter(pk=search.as_id(request.GET.get(CURSOR, "")) or 0).first():
        earlier = bets.alias(place=F("pk") + 0).filter(place__lt=last_shown.pk)
        bets = earlier.filter(placed_at__lte=last_shown.placed_at + CLOCK_MARGIN)
    next_page = bets.order_by("-placed_at").values_list("placed_at", flat=True)[PAGE_SIZE : PAGE_SIZE + 1]
    return bets.filter(placed_at__gte=next_page[0] - CLOCK_MARGIN) if next_page else bets


def newest_of(request: HttpRequest, rows: QuerySet[Any]) -> Page:
    """Return a page of one player's or one round's rows.

    The key is an expression so that they are found by their own index and then sorted. By the plain id, the
    database may scan the whole table backwards, expecting to find enough matches early.
    """
    return newest_first(request, rows.annotate(place=F("pk") + 0), key="place")


def too_many_rows() -> str:
    """Say that a list is too long for a CSV file."""
    return _("A file holds %(most)s rows. Narrow the filters.") % {
        "most": formats.number(csv_export.MAX_ROWS)
    }


class RowListAdmin(BackOfficeAdmin):
    """A list, newest first, that `?round=` and `?player=` narrow. The portal's is one operator's."""

    rows_template: str
    operator_path: ClassVar[str] = "player__operator"

    def own_rows(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = self.model.objects.all()
        return rows.filter(**{self.operator_path: own}) if (own := operator_of(request)) else rows

    def rows_of(self, request: HttpRequest, player: Player | None) -> QuerySet[Any]:
        rows: QuerySet[Any] = self.get_queryset(request)
        return self.indexed_by_player(rows).filter(player=player) if player else rows

    def indexed_by_player(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        """Return those of `rows` that a list of one player's can show."""
        return rows

    def of_player(self, request: HttpRequest, player: Player) -> Page:
        return newest_of(request, self.rows_of(request, player))

    def of_round(self, rows: QuerySet[Any], round_: Round) -> QuerySet[Any]:
        return rows.filter(round_id=round_.pk)

    def listing(self, request: HttpRequest) -> HttpResponse:
        of_round, of_player = _asked_round(request), _asked_player(request)
        if of_round:
            shown = newest_of(request, self.of_round(self.rows_of(request, of_player), of_round))
        elif of_player:
            shown = self.of_player(request, of_player)
        else:
            shown = newest_first(request, self.get_queryset(request))
        return self._list_page(request, page=shown, of_round=of_round, of_player=of_player)

    def _list_page(
        self, request: HttpRequest, template: str = "row_list.html", **context: Any
    ) -> HttpResponse:
        return page(
            request,
            f"backoffice/finance/{template}",
            title=self.title,
            lede=self.lede,
            rows_template=self.rows_template,
            **context,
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


class FilteredListAdmin(RowListAdmin):
    """A list with filters, the totals of what they choose, and a CSV file of it."""

    filter_form: type[RowFilter]
    csv_name: str
    csv_header: Sequence[str]
    list_template = "filtered_list.html"

    def sums(self, of_player: Player | None) -> dict[str, Any]:
        """Return the amounts to add up for each currency, by their headings."""
        raise NotImplementedError

    def csv_rows(self, rows: QuerySet[Any]) -> Iterable[Sequence[object]]:
        raise NotImplementedError

    def list_context(self, request: HttpRequest, form: Any) -> dict[str, Any]:
        """Return whatever else `list_template` shows."""
        return {}

    def listing(self, request: HttpRequest) -> HttpResponse:
        of_round, of_player = _asked_round(request), _asked_player(request)
        form = self.filter_form(request)
        context = {"form": form, "of_round": of_round, "of_player": of_player} | self.list_context(
            request, form
        )
        if not form.is_valid():
            return self._list_page(request, self.list_template, **context)

        rows = self.rows_of(request, of_player).filter(form.condition())
        if of_round:
            rows = self.of_round(rows, of_round)
        if request.GET.get("format") == "csv":
            with replica.reading():
                if not rows[csv_export.MAX_ROWS :].exists():
                    return self._download(form, rows)
            messages.error(request, too_many_rows())
            query = request.GET.copy()
            del query["format"]
            return HttpResponseRedirect(f"{request.path}?{query.urlencode()}")

        if of_player and not (of_round or form.is_indexed) and self._has_many_rows(request, of_player):
            indexed = self.indexed_by_player(self.get_queryset(request))
            context["page"] = newest_of_player(request, indexed.filter(form.condition()), of_player)
        elif of_round or of_player or form.is_indexed:
            context |= self._with_totals(request, rows, of_player)
        else:
            context |= self._within_span(request, rows)
        return self._list_page(request, self.list_template, **context)

    def _has_many_rows(self, request: HttpRequest, player: Player) -> bool:
        return self.rows_of(request, player)[MOST_ADDED_UP:].exists()

    def _with_totals(
        self, request: HttpRequest, rows: QuerySet[Any], player: Player | None
    ) -> dict[str, Any]:
        """Add up all the rows, and return a page of them."""
        sums = self.sums(player)
        found = list(
            rows.prefetch_related(None)
            .values_list("currency")
            .annotate(
                low=Min("pk"),
                high=Max("pk"),
                count=Count("*"),
                **{f"sum_{n}": each for n, each in enumerate(sums.values())},
            )
            .order_by("currency")
        )
        low, high = min((row[1] for row in found), default=0), max((row[2] for row in found), default=0)
        rows = rows.filter(pk__range=(low, high))
        currencies = Currency.objects.in_bulk()
        # Walking back through the ids fills a page sooner than sorting does, unless the rows are few.
        is_dense = sum(row[3] for row in found) * 100 > high - low
        return {
            "page": newest_first(request, rows) if is_dense else newest_of(request, rows),
            "headings": list(sums),
            "totals": [(currencies[code], count, amounts) for code, _low, _high, count, *amounts in found],
        }

    def _within_span(self, request: HttpRequest, rows: QuerySet[Any]) -> dict[str, Any]:
        """Return a page from the next `MAX_SPAN` ids. If they do not fill it, the next page goes on."""
        ids = self.model.objects.values_list("pk", flat=True)
        cursor = search.as_id(request.GET.get(CURSOR, ""))
        # Counted from a row, to step over the ids that a restore skipped.
        floor = ((ids.filter(pk__lt=cursor) if cursor else ids).last() or 0) + 1 - MAX_SPAN
        shown = newest_first(request, rows.filter(pk__gte=floor))
        if shown.older or not ids.filter(pk__lt=floor).first():
            return {"page": shown}
        query = request.GET.copy()
        query[CURSOR] = str(floor)
        return {"page": replace(shown, older=f"?{query.urlencode()}"), "is_cut_short": True}

    def _download(self, form: RowFilter, rows: QuerySet[Any]) -> HttpResponse:
        days = [form.days[0], "to", form.days[1]] if form.days else []
        name = form.file_name(self.csv_name, form.cleaned_data["currency"], *days)
        # Sorted by an expression, for the reason that `newest_of` gives.
        oldest_first = rows.prefetch_related(None).order_by(F("pk") + 0)
        with timezone.override(form.zone):
            return csv_export.download(name, self.csv_header, self.csv_rows(oldest_first))


def _asked_round(request: HttpRequest) -> Round | None:
    if "round" not in request.GET:
        return None
    round_id = search.as_id(request.GET["round"])
    rounds = Round.objects.all()
    if own := operator_of(request):
        rounds = rounds.filter(Exists(Bet.objects.filter(round=round_id, operator=own)))
    return get_object_or_404(rounds, pk=round_id)


def _asked_player(request: HttpRequest) -> Player | None:
    if "player" not in request.GET:
        return None
    players = own.players.all() if (own := operator_of(request)) else Player.objects.all()
    return get_object_or_404(players, pk=search.as_id(request.GET["player"]))

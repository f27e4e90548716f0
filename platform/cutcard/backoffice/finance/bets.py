"""The pages of bets and of refused bets."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib import admin
from django.db.models import F, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cutcard.backoffice.finance.row_filters import BetFilter
from cutcard.backoffice.finance.row_lists import FilteredListAdmin, RowListAdmin
from cutcard.backoffice.kit.pages import page
from settlement.models import Bet, Currency, Entry, Player, RefusedBet
from settlement.reports.cells import as_csv_value


@admin.register(Bet)
class BetAdmin(FilteredListAdmin):
    title = gettext_lazy("Bets")
    csv_name = "bets"
    lede = gettext_lazy(
        "Every accepted bet as it stands now, newest first. A bet's day is the one on which it was placed."
    )
    rows_template = "backoffice/finance/rows/bets.html"
    filter_form = BetFilter
    operator_path = "operator"
    csv_header = (
        *("Bet", "Placed", "Time zone", "Operator", "Player", "Game", "Table", "Round", "Spot"),
        *("Stake", "Held", "Returned", "Currency", "Status", "Refund reason"),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Bet]:
        return self.own_rows(request).prefetch_related("player", "currency", "round")

    def sums(self, of_player: Player | None) -> dict[str, Any]:
        return {
            _("Stakes"): Sum("stake"),
            _("Left wallets"): Sum("held"),
            _("Returned"): Sum("returned", default=0),
        }

    def csv_rows(self, rows: QuerySet[Bet]) -> Iterator[Sequence[object]]:
        currencies, zone = Currency.objects.in_bulk(), timezone.get_current_timezone_name()
        named = rows.annotate(
            operator_name=F("operator__name"),
            external_id=F("player__external_id"),
            game=F("round__game"),
            table=F("round__table__code"),
            key=F("round__key"),
        )
        for bet in named:
            major = currencies[bet.currency_id].to_major_units
            returned = None if bet.returned is None else major(bet.returned)
            yield (
                *(bet.pk, as_csv_value(bet.placed_at), zone, bet.operator_name, bet.external_id),
                *(bet.game, bet.table, bet.key, bet.spot, major(bet.stake), major(bet.held), returned),
                *(bet.currency_id, bet.status, bet.refund_reason),
            )

    def detail(self, request: HttpRequest, row: Bet) -> HttpResponse:
        entries = Entry.objects.filter(round=row.round_id, bet=row).select_related(
            "currency", "player__operator"
        )
        return page(
            request,
            "backoffice/finance/bet.html",
            title=str(row),
            original=row,
            bet=row,
            entries=sorted(entries, key=lambda entry: entry.pk),
        )


@admin.register(RefusedBet)
class RefusedBetAdmin(RowListAdmin):
    title = gettext_lazy("Refused bets")
    lede = gettext_lazy("Slips that were turned away, and what the player was told. They cost nothing.")
    rows_template = "backoffice/finance/rows/refusals.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[RefusedBet]:
        return self.own_rows(request).prefetch_related("player__currency")

"""The list of players, and each player's statement."""

from django.contrib import admin
from django.db.models import Count, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from cutcard.backoffice.finance import adjustments, player_blocks, player_list
from cutcard.backoffice.finance.row_lists import newest_of_player
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, history_of
from cutcard.backoffice.kit.pages import operator_of, page
from settlement import statements
from settlement.models import Adjustment, Player
from settlement.models.wallet_calls import IS_DEBT

TABS = {
    "statement": pgettext_lazy("player", "Statement"),
    "bets": _("Bets"),
    "refusals": _("Refused bets"),
    "adjustments": _("Adjustments"),
}
CONTESTS_SHOWN = 10


@admin.register(Player)
class PlayerAdmin(BackOfficeAdmin):
    row_views = ("adjust", "block", "unblock")
    adjust = staticmethod(adjustments.adjust)
    block = staticmethod(player_blocks.block)
    unblock = staticmethod(player_blocks.unblock)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Player]:
        players = own.players.all() if (own := operator_of(request)) else Player.objects.all()
        return players.select_related("operator", "currency", "wallet", "reported_balance", "limit_set")

    def listing(self, request: HttpRequest) -> HttpResponse:
        return player_list.show(request, self.get_queryset(request))

    def detail(self, request: HttpRequest, row: Player) -> HttpResponse:
        # An adjustment, like the staff log, has the names and reasons of staff.
        for_staff = request.user.has_perm("settlement.view_adjustment")
        tabs = {name: label for name, label in TABS.items() if for_staff or name != "adjustments"}
        tab = request.GET["tab"] if request.GET.get("tab") in tabs else "statement"
        rows = {
            "statement": statements.movements().prefetch_related("round"),
            "bets": row.bets.prefetch_related("currency", "round"),
            "refusals": row.refused_bets.all(),
            "adjustments": row.adjustments.select_related("by", "second"),
        }
        return page(
            request,
            "backoffice/finance/player.html",
            title=str(row),
            original=row,
            of_player=row,
            tabs=tabs,
            tab=tab,
            rows_template=f"backoffice/finance/rows/{tab}.html",
            page=newest_of_player(request, rows[tab], row),
            limits=row.limits.exclude(amount=None),
            contests=row.contests.select_related("round__table").order_by("-pk")[:CONTESTS_SHOWN],
            staff_block=player_blocks.block_of(row) if for_staff else None,
            history=history_of(row) if for_staff else None,
            pending=row.adjustments.filter(state=Adjustment.State.PENDING) if for_staff else None,
            open_calls=_open_calls(row) if row.operator.is_seamless else None,
            now=timezone.now(),
        )


def _open_calls(player: Player) -> dict[str, int]:
    return player.wallet_calls.filter(ended_at=None).aggregate(
        count=Count("pk"), debt=-Sum("amount", filter=IS_DEBT, default=0)
    )

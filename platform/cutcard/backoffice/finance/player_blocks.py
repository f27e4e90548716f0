"""The pages on which staff block a player, and lift that block."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from common import formats
from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.model_admin import url_of
from settlement import player_protection
from settlement.models import Player
from tables.models import StaffAction
from tables.staff_log import Act, logged_about


def block(request: HttpRequest, player: Player) -> HttpResponse:
    intro = _("They cannot bet, and their operator cannot lift it. Open bets settle, and transfers go on.")
    title = _("Block %(player)s") % {"player": player}
    return _page(request, player, blocked=True, title=title, button=_("Block"), intro=intro, danger=True)


def unblock(request: HttpRequest, player: Player) -> HttpResponse:
    intro = _("Their operator's own block, and an exclusion, stay as they are.")
    blocked = _("No")
    if entry := block_of(player):
        # The reason is there so that an old tab cannot lift a later block.
        since = formats.recent_time(entry.at)
        blocked = _("Since %(time)s: %(reason)s") % {"time": since, "reason": entry.get_reason_display()}
    facts = {_("Blocked"): blocked}
    title = _("Unblock %(player)s") % {"player": player}
    return _page(
        request,
        player,
        blocked=False,
        title=title,
        button=_("Unblock"),
        intro=intro,
        facts=facts,
        depends_on=facts,
    )


def block_of(player: Player) -> StaffAction | None:
    """Return the staff log's entry for the block that is in force."""
    return logged_about(player).filter(action="block player").first() if player.blocked_by_staff else None


def _page(request: HttpRequest, player: Player, *, blocked: bool, **details: Any) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        player_protection.set_blocked_by_staff(player, blocked, act=act)
        return _("The player is blocked.") if blocked else _("The block is lifted.")

    return action_page(
        request,
        permission="settlement.change_player",
        original=player,
        perform=perform,
        back=url_of(player),
        **details,
    )

"""The pages on which staff block a player, and lift that block."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.timezone import localtime

from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.model_admin import logged_about, url_of
from settlement import player_protection
from settlement.models import Player
from tables.models import StaffAction
from tables.staff_log import Act


def block(request: HttpRequest, player: Player) -> HttpResponse:
    intro = "They cannot bet, and their operator cannot lift it. Open bets settle, and transfers go on."
    return _page(request, player, blocked=True, button="Block", intro=intro, danger=True)


def unblock(request: HttpRequest, player: Player) -> HttpResponse:
    intro = "Their operator's own block, and an exclusion, stay as they are."
    # The reason is there so that an old tab cannot lift a later block.
    entry = block_of(player)
    facts = {"Blocked": f"Since {localtime(entry.at):%d %b %H:%M:%S}: {entry.reason}" if entry else "No"}
    return _page(request, player, blocked=False, button="Unblock", intro=intro, facts=facts, depends_on=facts)


def block_of(player: Player) -> StaffAction | None:
    """Return the staff log's entry for the block that is in force."""
    return logged_about(player).filter(action="block player").first() if player.blocked_by_staff else None


def _page(
    request: HttpRequest, player: Player, *, blocked: bool, button: str, **details: Any
) -> HttpResponse:
    def perform(act: Act, _: dict[str, Any]) -> str:
        player_protection.set_blocked_by_staff(player, blocked, act=act)
        return "The player is blocked." if blocked else "The block is lifted."

    return action_page(
        request,
        permission="settlement.change_player",
        title=f"{button} {player}",
        original=player,
        perform=perform,
        back=url_of(player),
        button=button,
        **details,
    )

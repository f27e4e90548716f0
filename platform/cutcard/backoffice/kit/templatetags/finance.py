"""Template tags that finance's pages share."""

from datetime import datetime
from decimal import Decimal

from django import template
from django.conf import settings
from django.db.models import Model
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from common import formats
from cutcard.backoffice.kit.templatetags.backoffice import badge, game_term, link, when
from rounds.games import GAMES
from rounds.models import Revision, Round
from settlement import proposals
from settlement.models import Adjustment, Bet, Currency, Decision, Player
from settlement.reports import cells
from settlement.reports.sheet import Cell, Flag, Money

register = template.Library()

TONES = {
    **dict.fromkeys(["won", "posted", "applied", "done"], "good"),
    **dict.fromkeys(["pending", "held", "staff", "refunded", "unanswered", "unknown"], "warn"),
    **dict.fromkeys(["open", "contest", "closed"], "info"),
    **dict.fromkeys(["rejected", "correction", "refused"], "bad"),
}
#: The codes that a slip can be refused with.
REFUSALS = {
    "ABOVE_MAXIMUM": pgettext_lazy("refused bet", "Above maximum"),
    "BELOW_MINIMUM": pgettext_lazy("refused bet", "Below minimum"),
    "BETTING_CLOSED": pgettext_lazy("refused bet", "Betting closed"),
    "CURRENCY_MISMATCH": pgettext_lazy("refused bet", "Currency mismatch"),
    "DIRECTION_MISMATCH": pgettext_lazy("refused bet", "Direction mismatch"),
    "IDEMPOTENCY_CONFLICT": pgettext_lazy("refused bet", "Idempotency conflict"),
    "INSUFFICIENT_FUNDS": pgettext_lazy("refused bet", "Insufficient funds"),
    "INVALID_REQUEST": pgettext_lazy("refused bet", "Invalid request"),
    "LIMIT_REACHED": pgettext_lazy("refused bet", "Limit reached"),
    "OPERATOR_SUSPENDED": pgettext_lazy("refused bet", "Operator suspended"),
    "PLAYER_EXCLUDED": pgettext_lazy("refused bet", "Player excluded"),
    "REALITY_CHECK_DUE": pgettext_lazy("refused bet", "Reality check due"),
    "SESSION_EXPIRED": pgettext_lazy("refused bet", "Session expired"),
    "TABLE_EXPOSURE": pgettext_lazy("refused bet", "Table exposure"),
    "UNAUTHENTICATED": pgettext_lazy("refused bet", "Unauthenticated"),
    "UNKNOWN_SPOT": pgettext_lazy("refused bet", "Unknown spot"),
    "WALLET_UNAVAILABLE": pgettext_lazy("refused bet", "Wallet unavailable"),
}


@register.simple_tag
def state(row: Model, field: str) -> str:
    return badge(getattr(row, f"get_{field}_display")(), TONES.get(getattr(row, field), "neutral"))


@register.filter
def second_answer(proposal: Adjustment | Decision) -> str:
    """Say who approved or rejected a proposal, and why."""
    if proposal.second is None:
        return ""
    answer = _("by %(name)s: %(reason)s") if proposal.second_reason else _("by %(name)s")
    return answer % {"name": proposal.second, "reason": Truncator(proposal.second_reason).chars(140)}


@register.inclusion_tag("backoffice/finance/rejections.html", takes_context=True)
def unread_rejections(context: template.RequestContext) -> dict[str, object]:
    user = context.request.user
    return {
        "proposals": proposals.unread_rejections(user.pk) if user.has_perm("settlement.view_dispute") else []
    }


@register.simple_tag(takes_context=True)
def cell(context: template.RequestContext, value: Cell) -> str:
    """Render one cell of a report."""
    match value:
        case Model():
            return link(context, value, cells.as_text(value))
        case Flag(text):
            return badge(text, "bad")
        case Money(currency=code):
            return format_html('{} <small class="cc-muted">{}</small>', cells.as_text(value), code)
        case datetime():
            return when(value)
    return cells.as_text(value)


@register.filter
def known_balance(player: Player) -> int | None:
    """Return the player's balance, or None if an operator holds the money and has not said how much."""
    return None if player.operator.is_seamless and not hasattr(player, "reported_balance") else player.balance


@register.filter
def base_units(hundredths: int) -> str:
    return formats.number(Decimal(hundredths).scaleb(-2))


@register.filter
def count(number: int) -> str:
    return formats.number(number)


@register.filter
def bare_money(minor_units: int, currency: Currency) -> str:
    """Format an amount without its currency, for a table that names it once."""
    return figure(currency.to_major_units(minor_units))


@register.filter
def figure(number: Decimal) -> str:
    """Show every digit of a number, and never an exponent."""
    return formats.number(number)


@register.filter
def spot_label(spot: str, game: str) -> str:
    return game_term(GAMES[game].spots[spot].label)


@register.filter
def any_spot_label(spot: str) -> str:
    """Name a spot of a refused slip. Its round may not exist, and the spot may be no game's."""
    return next((spot_label(spot, name) for name, game in GAMES.items() if spot in game.spots), spot)


@register.filter
def bet_status_label(status: str) -> str:
    return str(Bet.Status(status).label)


@register.filter
def refusal_label(code: str) -> str:
    return str(REFUSALS.get(code, code))


@register.filter
def outcome_of(revision: Revision, round_: Round) -> str:
    """Describe the outcome that bets would be settled on or, if there is none, the declared result."""
    if revision.cancels:
        return _("Every bet is refunded")
    return formats.translated(round_.rulebook.describe(round_.read(revision.outcome or revision.result)))


@register.simple_tag
def refused_bet_retention_days() -> int:
    days: int = settings.REFUSED_BET_RETENTION_DAYS
    return days

"""The titles of faults, by the code that an incident or a rejected event has."""

from collections.abc import Mapping
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from common import encryption, formats
from tables import outbound_pause, phrases

register = template.Library()

TITLES = {
    # Conditions
    "EVENT_PARKED": _("Event parked"),
    "WORKERS_BEHIND": _("Workers behind"),
    "SOURCE_SILENT": _("Source silent"),
    "CLOCK_SKEW": _("Clock skew"),
    "NO_TOKEN": _("No token"),
    "SEQUENCE_GAP": _("Sequence gap"),
    "SEQUENCE_STUCK": _("Sequence stuck"),
    "WRONG_GAME": _("Wrong game"),
    "TABLE_PAUSED": _("Table paused"),
    "SETTINGS_BLOCK_BETS": _("Settings block bets"),
    "MARGIN_TOO_LONG": _("Margin too long"),
    "ROUNDS_MISSED": _("Rounds missed"),
    "NO_ROUNDS": _("No rounds"),
    "TABLE_QUIET": _("Table quiet"),
    "BROKER_UNAVAILABLE": _("Broker unavailable"),
    "MQTT_CONSUMER_DOWN": _("MQTT consumer down"),
    "TOPIC_SHARED": _("Topic shared"),
    "OUTBOUND_PAUSED": _("Outbound calls paused"),
    # A studio's events
    "INVALID_EVENT": _("Invalid event"),
    "UNSUPPORTED_VERSION": _("Unsupported version"),
    "NONSTANDARD_VALUE": _("Nonstandard value"),
    "SEQUENCE_CONFLICT": _("Sequence conflict"),
    "TOO_MANY_TABLES": _("Too many tables"),
    "BETTING_STOPPED": _("Betting stopped"),
    "LATE_OPEN": _("Late open"),
    "GAME_MISMATCH": _("Game mismatch"),
    "SHOE_REUSED": _("Shoe reused"),
    "SHOE_COUNT_MISMATCH": _("Shoe count mismatch"),
    "SHOE_OVERDRAWN": _("Shoe overdrawn"),
    "ROUND_KEY_REUSED": _("Round key reused"),
    "ROUND_OUT_OF_ORDER": _("Round out of order"),
    "TOO_MANY_CARDS": _("Too many cards"),
    "RESULT_INCONSISTENT": _("Result inconsistent"),
    "RESULT_MISSING": _("Result missing"),
    "REVISION_STALE": _("Revision stale"),
    "REVISION_CONFLICT": _("Revision conflict"),
    # Blackjack
    "ID_CONFLICT": _("Id conflict"),
    "ROUND_FAILED": _("Round failed"),
    "ROUND_RECEIVED_TWICE": _("Round received twice"),
    "BROKER_SESSION_LOST": _("Broker session lost"),
    "OUTCOME_REFUSED": _("Outcome refused"),
    "BLACKJACK_DIAGNOSTIC": _("Blackjack diagnostic"),
    "BLACKJACK_DEALER_DREW_TOO_MANY": _("Blackjack dealer drew too many"),
    "BLACKJACK_DEALER_STOPPED_SHORT": _("Blackjack dealer stopped short"),
    "BLACKJACK_EVEN_MONEY_NOT_OFFERED": _("Blackjack even money not offered"),
    "BLACKJACK_UNDETERMINED_HAND": _("Blackjack undetermined hand"),
    "BLACKJACK_DOUBTFUL_CARD": _("Blackjack doubtful card"),
    "BLACKJACK_PAYOUT_MISSING": _("Blackjack payout missing"),
    "BLACKJACK_PAYOUT_UNEXPECTED": _("Blackjack payout unexpected"),
    "BLACKJACK_PAYOUT_UNCHECKED": _("Blackjack payout unchecked"),
    "BLACKJACK_ILLEGAL_PLAY": _("Blackjack illegal play"),
    # The installation
    "ENCRYPTION_KEY_MISSING": _("Encryption key missing"),
    # Money
    "AUDIT_UNFINISHED": _("Audit unfinished"),
    "AUDIT_FAILED": _("Audit failed"),
    "WALLET_CALLS_STUCK": _("Wallet calls stuck"),
    "WALLET_CALL_DONE_AND_CLOSED": _("Wallet call done and closed"),
}


@register.filter
def fault_title(code: str) -> str:
    """Return a fault's title. Another release may have stored a code that has none here."""
    return str(TITLES.get(code, code))


@register.simple_tag
def why_unreadable(*secrets: str) -> str:
    """Return why one of these encrypted fields cannot be read, or nothing if all can."""
    error = encryption.why_unreadable(*secrets)
    return error.detail if error else ""


@register.filter
def fault_message(error: Mapping[str, Any]) -> str:
    """Return the message of a row's `error`, in the reader's language."""
    return formats.stored(error["message"], error.get("message_phrase"))


@register.simple_tag(takes_context=True)
def pause_notice(context: template.RequestContext) -> str:
    """Remind staff, on every page, that outbound calls are paused."""
    if not (context.request.user.is_staff and outbound_pause.is_paused()):
        return ""
    return format_html('<p class="cc-notice cc-warn">{}</p>', formats.translated(phrases.OUTBOUND_PAUSED()))

"""The parts of a blackjack round's page, which a dispute about one of its findings shows too."""

from typing import Any

from django import template
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from common import formats
from cutcard.backoffice.kit import blackjack_labels, blackjack_picture
from cutcard.backoffice.kit.templatetags.backoffice import NOTHING, badge
from cutcard.backoffice.kit.templatetags.cards import SUITS
from rounds import table_settings
from rounds.blackjack import phases
from rounds.blackjack.chips import Amount
from rounds.blackjack.findings import WRONG_PAYOUTS
from rounds.blackjack.message import Message
from rounds.blackjack.outcome import DealerOutcome, HandOutcome, Outcome, SideBet
from rounds.blackjack.payout_check import seat_currencies
from rounds.games.cards import rank, suit
from rounds.models import BlackjackFinding, BlackjackRound

register = template.Library()

TONES = {
    **dict.fromkeys(["clean", "match", "win", "blackjack", "even_money"], "good"),
    **dict.fromkeys(["review", "undetermined"], "warn"),
    **dict.fromkeys(["failed", "overpaid", "underpaid", "missing", "unexpected", "confirmed"], "bad"),
}


@register.inclusion_tag("backoffice/floor/blackjack/picture.html")
def table_picture(round_: BlackjackRound) -> dict[str, Any]:
    rules = table_settings.for_blackjack(round_.terms_id)
    mispays = round_.findings.filter(code__in=WRONG_PAYOUTS, cleared_in=None)
    mispays = mispays.exclude(ruling=BlackjackFinding.Ruling.DISMISSED)
    drawn = blackjack_picture.draw(
        round_.as_fixed,
        min_certainty=rules.min_certainty,
        fixed=round_.outcome.fixes if round_.outcome else (),
        mispaid={finding.seat for finding in mispays if finding.seat},
    )
    return {"picture": drawn}


@register.inclusion_tag("backoffice/floor/blackjack/seats.html")
def seat_outcomes(round_: BlackjackRound) -> dict[str, Any]:
    assert round_.outcome
    return _seats(round_.outcome.value, round_.currencies)


@register.inclusion_tag("backoffice/floor/blackjack/seats.html")
def seats_of(outcome: Outcome, message: Message) -> dict[str, Any]:
    return _seats(outcome, seat_currencies(message))


def _seats(outcome: Outcome, currencies: dict[int, str | None]) -> dict[str, Any]:
    seats = [(seat, currencies.get(seat.seat), seat.payout.exponent) for seat in outcome.seats]
    return {"outcome": outcome, "seats": seats}


@register.inclusion_tag("backoffice/floor/blackjack/phases.html")
def phase_timeline(round_: BlackjackRound) -> dict[str, Any]:
    return {"entries": phases.timeline(round_.as_read)}


@register.filter
def verdict(word: str) -> str:
    """Return a badge for a round's status, a hand's outcome, a payout's verdict or a ruling."""
    return badge(capfirst(blackjack_labels.VERDICTS[word]), TONES.get(word, "neutral"))


@register.filter
def phase_label(phase: str) -> str:
    return str(blackjack_labels.PHASES.get(phase, phase))


@register.filter
def side_bet_label(bet: SideBet) -> str:
    combination = bet.combination and blackjack_labels.COMBINATIONS[bet.combination]
    return formats.labelled(blackjack_labels.side_bet_name(bet.name), combination)


@register.filter
def points(hand: HandOutcome | DealerOutcome) -> str:
    return _("soft %(total)s") % {"total": hand.total} if hand.soft else str(hand.total)


@register.simple_tag
def chips(minor_units: int | None, currency: str | None, exponent: int | None = None) -> str:
    if minor_units is None or currency is None:
        return NOTHING
    return formats.translated(Amount(minor_units, currency, exponent).as_text())


@register.filter
def face(card: str) -> str:
    return rank(card) + SUITS[suit(card)][0]

"""What can be wrong with a blackjack round, and who is told."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from common.phrases import HasMessage, number
from rounds.blackjack import phrases
from rounds.blackjack.cards import placed_cards
from rounds.blackjack.message import LEGACY_SURRENDER, Message

Code = Literal[
    "diagnostic",
    "dealer_drew_too_many",
    "dealer_stopped_short",
    "even_money_not_offered",
    "undetermined_hand",
    "doubtful_card",
    "overpaid",
    "underpaid",
    "payout_missing",
    "payout_unexpected",
    "payout_unchecked",
    "illegal_play",
]

WRONG_AMOUNTS = frozenset({"overpaid", "underpaid"})
WRONG_PAYOUTS = WRONG_AMOUNTS | {"payout_missing", "payout_unexpected"}


class Finding(HasMessage, frozen=True, omit_defaults=True):  # type: ignore[misc]  # msgspec allows it
    code: Code
    message: str
    seat: int | None = None


def goes_to_finance(code: str, trust: str) -> bool:
    """Tell whether a finding becomes a dispute at this trust level. If not, it becomes an incident."""
    if trust == "trusted":
        return code in WRONG_AMOUNTS
    if trust == "guarded":
        return code in WRONG_PAYOUTS or code in ("undetermined_hand", "illegal_play")
    return True


def diagnostics(message: Message) -> Iterator[Finding]:
    """Yield one finding for each type of warning that the camera reported."""
    counts = Counter(diagnostic.type for diagnostic in message.diagnostics)
    if any(stack.settled_early == "SURRENDERED" for player in message.players for stack in player.stacks):
        # The legacy diagnostic names no hand, so it needs a person only if no hand is marked surrendered.
        del counts[LEGACY_SURRENDER]
    for name, count in counts.items():
        text = phrases.DIAGNOSTICS(name=name, count=count) if count > 1 else phrases.DIAGNOSTIC(name=name)
        yield Finding("diagnostic", text)


def doubtful_cards(message: Message, min_certainty: float) -> Iterator[Finding]:
    for _, seat, card in placed_cards(message):
        if card.is_doubtful(min_certainty):
            certainty, least = number(card.certainty or 0, "g"), number(min_certainty, "g")
            if seat:
                text = phrases.DOUBTFUL_SEAT_CARD(
                    seat=seat, card=card.label, certainty=certainty, least=least
                )
            else:
                text = phrases.DOUBTFUL_DEALER_CARD(card=card.label, certainty=certainty, least=least)
            yield Finding("doubtful_card", text, seat)

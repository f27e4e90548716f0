"""Words for the codes in a camera's message and in its outcome."""

from django.utils.translation import pgettext_lazy

from rounds.games.blackjack import side_bet_named
from rounds.models import BlackjackFinding, BlackjackRound

#: A round's status, a ruling, a hand's outcome or a payout's verdict. No two of them share a code.
VERDICTS = {
    **dict(BlackjackRound.Status.choices),
    **dict(BlackjackFinding.Ruling.choices),
    "blackjack": pgettext_lazy("blackjack", "Blackjack"),
    "win": pgettext_lazy("blackjack", "Win"),
    "push": pgettext_lazy("blackjack", "Push"),
    "lose": pgettext_lazy("blackjack", "Lose"),
    "bust": pgettext_lazy("blackjack", "Bust"),
    "surrender": pgettext_lazy("blackjack", "Surrender"),
    "even_money": pgettext_lazy("blackjack", "Even money"),
    "undetermined": pgettext_lazy("blackjack", "Undetermined"),
    "match": pgettext_lazy("blackjack", "Match"),
    "overpaid": pgettext_lazy("blackjack", "Overpaid"),
    "underpaid": pgettext_lazy("blackjack", "Underpaid"),
    "missing": pgettext_lazy("blackjack", "Missing"),
    "unexpected": pgettext_lazy("blackjack", "Unexpected"),
    "unknown": pgettext_lazy("blackjack", "Unknown"),
}
PHASES = {
    "EMPTY": pgettext_lazy("blackjack", "Empty"),
    "PRE_FIRST_CARDS": pgettext_lazy("blackjack", "Pre first cards"),
    "FIRST_CARDS": pgettext_lazy("blackjack", "First cards"),
    "PLAYERS_TURN": pgettext_lazy("blackjack", "Players turn"),
    "DEALERS_TURN": pgettext_lazy("blackjack", "Dealers turn"),
    "DEALER_MAYBE_DONE": pgettext_lazy("blackjack", "Dealer maybe done"),
    "DEALER_DONE": pgettext_lazy("blackjack", "Dealer done"),
    "ROUND_OVER": pgettext_lazy("blackjack", "Round over"),
    "ROUND_CANCELED": pgettext_lazy("blackjack", "Round canceled"),
}
SIDE_BETS = {
    "perfect_pairs": pgettext_lazy("blackjack", "Perfect pairs"),
    "21+3": "21+3",
    "insurance": pgettext_lazy("blackjack", "Insurance"),
}
COMBINATIONS = {
    "perfect_pair": pgettext_lazy("blackjack", "perfect pair"),
    "coloured_pair": pgettext_lazy("blackjack", "coloured pair"),
    "mixed_pair": pgettext_lazy("blackjack", "mixed pair"),
    "suited_trips": pgettext_lazy("blackjack", "suited trips"),
    "trips": pgettext_lazy("blackjack", "trips"),
    "straight_flush": pgettext_lazy("blackjack", "straight flush"),
    "straight": pgettext_lazy("blackjack", "straight"),
    "flush": pgettext_lazy("blackjack", "flush"),
}


def side_bet_name(name: str) -> str:
    """Return a side bet's label. One that we do not know keeps the camera's own name for it."""
    return str(SIDE_BETS.get(side_bet_named(name) or "", name))

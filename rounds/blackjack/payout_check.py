"""The payout check: what a seat's winning bets were owed, against what the dealer was seen to pay."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from msgspec import Struct

from rounds.blackjack import phrases
from rounds.blackjack.chips import EXPONENTS, Amount, worth
from rounds.blackjack.findings import Finding
from rounds.blackjack.message import Player

Verdict = Literal["match", "overpaid", "underpaid", "missing", "unexpected", "unknown"]


class Payout(Struct, frozen=True):
    expected: int | None
    seen: int | None
    verdict: Verdict

    @property
    def excess(self) -> int:
        """Return the amount paid minus the amount owed, or 0 if either is unknown."""
        return 0 if self.seen is None or self.expected is None else self.seen - self.expected


class Bet(NamedTuple):
    """A main, back or side bet. `rate` is its net win for each chip staked, or None while undetermined."""

    amount: Amount | None
    rate: Fraction | int | None

    @property
    def won(self) -> bool:
        return self.rate is not None and self.rate > 0

    @property
    def net(self) -> int | None:
        return None if self.amount is None or self.rate is None else self.amount.times(self.rate)


def check_payout(player: Player, bets: Sequence[Bet], *, reliable: bool) -> Payout:
    """Compare what a seat's bets won with the payout that the camera saw.

    `reliable` is false when the payout stacks of this round cannot be used as evidence.
    """
    currencies = _currencies(player)
    if len(currencies) > 1:
        return Payout(None, None, "unknown")

    determined = all(bet.rate is not None for bet in bets)
    winnings = [bet.net for bet in bets if bet.won]
    expected = seen = None
    if currencies and determined and None not in winnings:
        expected = sum(filter(None, winnings))
    if paid := worth(player.payout_stacks):
        seen = paid.minor_units
    elif currencies and not player.payout_stacks:
        seen = 0

    verdict: Verdict
    if not (reliable and determined):
        verdict = "unknown"
    elif not player.payout_stacks:
        verdict = "missing" if winnings else "match"
    elif expected is not None and seen is not None:
        verdict = "match" if seen == expected else "overpaid" if seen > expected else "underpaid"
    elif not winnings:
        verdict = "unexpected"
    else:
        # If only some chip values are known, "match" would wrongly suggest that the amounts were compared.
        verdict = "unknown" if currencies else "match"
    return Payout(expected, seen, verdict)


def wrong_payout(seat: int, player: Player, payout: Payout) -> Finding | None:
    def money(minor_units: int | None) -> Amount:
        [currency] = _currencies(player)
        return Amount(minor_units or 0, currency)

    match payout.verdict:
        case "overpaid" | "underpaid" as code:
            text = phrases.MISPAID(seat=seat, paid=money(payout.seen), owed=money(payout.expected))
            return Finding(code, text, seat)
        case "missing" if payout.expected:
            text = phrases.UNPAID_AMOUNT(seat=seat, owed=money(payout.expected))
            return Finding("payout_missing", text, seat)
        case "missing":
            return Finding("payout_missing", phrases.UNPAID(seat=seat), seat)
        case "unexpected":
            return Finding("payout_unexpected", phrases.PAID_FOR_NOTHING(seat=seat), seat)
    return None


def currency_of(player: Player) -> str | None:
    """Return the ISO currency of a seat's chips, or None unless they have exactly one."""
    currencies = _currencies(player)
    return currencies.pop() if len(currencies) == 1 and currencies <= EXPONENTS.keys() else None


def _currencies(player: Player) -> set[str]:
    return {chip.currency for stack in player.bets_and_payouts() for chip in stack.chips or ()}

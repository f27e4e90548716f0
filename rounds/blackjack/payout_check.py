"""The payout check: what a seat's winning bets were owed, against what the dealer was seen to pay.

Each figure has a least and a most, which differ where something is unknown. A payout matches only if both
figures are exact and equal, and it is wrong only if nothing unknown can explain it.
"""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

from msgspec import Struct

from common.phrases import Text
from rounds.blackjack import phrases
from rounds.blackjack.chips import Amount, currency_in, exponent_for, major_units, read_chips, worth
from rounds.blackjack.findings import Finding
from rounds.blackjack.message import ChipStack, Message, Player
from rounds.games.blackjack import DEFAULT_RULES, BlackjackRules, round_to_chip

Verdict = Literal["match", "overpaid", "underpaid", "missing", "unexpected", "unknown"]


class Payout(Struct, frozen=True, omit_defaults=True):
    expected: int | None
    seen: int | None
    verdict: Verdict
    #: What was owed, where it is known only within bounds. With no `most`, there is no upper one.
    least: int | None = None
    most: int | None = None
    #: The decimal places of the seat's amounts, unless they are those of ISO 4217.
    exponent: int | None = None

    @property
    def excess(self) -> int:
        """Return how far the amount paid is above what was owed, or below it. It is 0 if that is unknown."""
        least, most = (self.expected, self.expected) if self.least is None else (self.least, self.most)
        if self.seen is None or least is None:
            return 0
        return self.seen - most if most is not None and self.seen > most else min(self.seen - least, 0)


class Bounds(NamedTuple):
    """An amount in minor units. `unknown` says why it is not exact, and `most` is None if it has no limit."""

    least: int
    most: int | None
    unknown: Text | None = None

    def allows(self, other: "Bounds") -> bool:
        """Tell whether the two can be the same amount."""
        return not (self.is_below(other) or other.is_below(self))

    def is_below(self, other: "Bounds") -> bool:
        return self.most is not None and self.most < other.least


def total(parts: Iterable[Bounds]) -> Bounds:
    parts = list(parts)
    is_bounded = all(part.most is not None for part in parts)
    return Bounds(
        sum(part.least for part in parts),
        sum(part.most or 0 for part in parts) if is_bounded else None,
        next((part.unknown for part in parts if part.unknown), None),
    )


class SeatChips:
    """Counts a seat's chips in one unit, and rounds winnings as its table does."""

    def __init__(self, player: Player, rules: BlackjackRules) -> None:
        stacks = list(player.bets_and_payouts())
        self.rules = rules
        self.currency, self.exponent = currency_in(stacks), exponent_for(stacks)
        self.is_mixed = self.currency is None and bool(read_chips(stacks))
        self.paid = self.bounds(player.payout_stacks) if player.payout_stacks else Bounds(0, 0)

    def worth(self, stacks: Sequence[ChipStack]) -> Amount | None:
        return worth(stacks, self.exponent)

    def bounds(self, stacks: Sequence[ChipStack]) -> Bounds:
        """Return what stacks can be worth. Those that were surely read are the least."""
        if self.is_mixed:
            return Bounds(0, None, phrases.MIXED_CURRENCIES())
        sure = [stack for stack in stacks if not stack.is_doubtful(self.rules.min_certainty)]
        amounts = [amount.minor_units for stack in sure if (amount := self.worth([stack]))]
        if len(sure) < len(stacks):
            return Bounds(sum(amounts), None, phrases.DOUBTFUL_CHIPS())
        if len(amounts) < len(stacks) or not stacks:
            return Bounds(sum(amounts), None, phrases.UNREAD_CHIPS() if stacks else phrases.NO_STAKE())
        return Bounds(sum(amounts), sum(amounts))

    def net(self, stake: int, rate: Fraction | int) -> int:
        """Return what a stake wins at a rate. Whole odds need no change, so only the others are rounded."""
        if rate.denominator == 1:
            return int(stake * rate)
        unit = major_units(1, self.currency or "", self.exponent)
        chip = math.ceil(Decimal(str(self.rules.smallest_chip or 0)) / unit)
        return round_to_chip(Fraction(stake * rate), max(chip, 1), self.rules)


class Bet(NamedTuple):
    """A main, back or side bet. `rate` is its net win for each chip staked, or None while undetermined."""

    amount: Amount | None
    rate: Fraction | int | None
    #: What it can be owed, if that is not simply `net`.
    bounds: Bounds | None = None
    #: How its winnings are rounded.
    chips: SeatChips | None = None
    #: The dealer pays it at once, before the camera looks for payouts.
    paid_early: bool = False
    #: Its cards or its chips are doubtful, so it may not have won, whatever `rate` says.
    doubtful: bool = False

    @property
    def won(self) -> bool:
        return self.rate is not None and self.rate > 0

    @property
    def net(self) -> int | None:
        if self.amount is None or self.rate is None:
            return None
        if self.chips:
            return self.chips.net(self.amount.minor_units, self.rate)
        return self.amount.times(self.rate)

    @property
    def owed(self) -> Bounds:
        if self.bounds:
            return self.bounds
        if self.rate is not None and not self.won:
            return Bounds(0, 0)
        return Bounds(0, None, phrases.UNREAD_CHIPS()) if self.net is None else Bounds(self.net, self.net)


def check_payout(
    player: Player, bets: Sequence[Bet], *, reliable: bool, rules: BlackjackRules = DEFAULT_RULES
) -> Payout:
    """Compare what a seat's bets won with the payout that the camera saw.

    `reliable` is false when the chips that were read cannot be used as evidence.
    """
    chips = SeatChips(player, rules)
    owed = total(bet.owed for bet in bets)
    verdict = _verdict(player, bets, chips, owed) if reliable else "unknown"
    if chips.currency is None:
        return Payout(None, None, verdict)

    winnings = [bet.net for bet in bets if bet.won or bet.rate is None]
    expected = None if None in winnings else sum(filter(None, winnings))
    amount = chips.worth(player.payout_stacks)
    seen = amount.minor_units if amount else None if player.payout_stacks else 0
    if verdict == "overpaid":
        seen = chips.paid.least
    if verdict == "missing":
        owed = owed._replace(least=sum(bet.owed.least for bet in bets if not bet.paid_early))
    least, most = (None, None) if owed.least == owed.most == expected else owed[:2]
    return Payout(expected, seen, verdict, least, most, chips.exponent)


def _verdict(player: Player, bets: Sequence[Bet], chips: SeatChips, owed: Bounds) -> Verdict:
    paid = chips.paid
    later = [bet for bet in bets if not bet.paid_early]
    if not player.payout_stacks:
        if any(bet.won and not bet.doubtful for bet in later):
            return "missing"
        return "match" if owed.most == 0 else "unknown"
    if owed.is_below(paid):
        return "overpaid"
    if paid.is_below(owed):
        return "unknown" if total(bet.owed for bet in later).allows(paid) else "underpaid"
    if not (owed.unknown or paid.unknown):
        return "match"
    if all(stack.is_doubtful(chips.rules.min_certainty) for stack in player.payout_stacks):
        return "unknown"
    if owed.most == 0:
        return "unexpected"
    reads_no_values = chips.rules.chip_detection != "values" and not read_chips(player.bets_and_payouts())
    return "match" if reads_no_values and any(bet.won and not bet.doubtful for bet in bets) else "unknown"


def why_unchecked(bets: Sequence[Bet], chips: SeatChips) -> Text:
    """Return why a seat's verdict is `unknown`."""
    return total([*(bet.owed for bet in bets), chips.paid]).unknown or phrases.PAID_EARLY()


def wrong_payout(seat: int, player: Player, payout: Payout) -> Finding | None:
    def money(minor_units: int | None) -> Text:
        return Amount(minor_units or 0, currency_of(player) or "", payout.exponent).as_text()

    if payout.least is None:
        owed = money(payout.expected)
    elif payout.verdict == "overpaid":
        owed = phrases.AT_MOST(amount=money(payout.most))
    else:
        owed = phrases.AT_LEAST(amount=money(payout.least))

    match payout.verdict:
        case "overpaid" | "underpaid" as code:
            paid = money(payout.seen)
            amount = worth(player.payout_stacks, payout.exponent)
            if amount is None or amount.minor_units != payout.seen:
                paid = phrases.AT_LEAST(amount=paid)
            return Finding(code, phrases.MISPAID(seat=seat, paid=paid, owed=owed), seat)
        case "missing" if payout.excess:
            return Finding("payout_missing", phrases.UNPAID_AMOUNT(seat=seat, owed=owed), seat)
        case "missing":
            return Finding("payout_missing", phrases.UNPAID(seat=seat), seat)
        case "unexpected":
            return Finding("payout_unexpected", phrases.PAID_FOR_NOTHING(seat=seat), seat)
    return None


def seat_currencies(message: Message) -> dict[int, str | None]:
    return {seat: currency_of(player) for seat, player in enumerate(message.players, 1)}


def currency_of(player: Player) -> str | None:
    """Return the currency or token of a seat's chips, or None unless they have exactly one."""
    return currency_in(player.bets_and_payouts())

"""Calculates a vision message's outcome: who won, what each bet was owed, and what looks wrong."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rounds.blackjack import phrases
from rounds.blackjack.cards import hand_of, in_order_seen, labels, with_fixes
from rounds.blackjack.chips import worth
from rounds.blackjack.findings import Finding, diagnostics, doubtful_cards
from rounds.blackjack.message import CARD_MISSING, LEGACY_SURRENDER, ChipStack, Message, Player
from rounds.blackjack.payout_check import Bet, Payout, check_payout, wrong_payout
from rounds.games import blackjack
from rounds.games.blackjack import BlackjackRules, DealerHand, Hand, Result, Settlement

#: The dealer pays these results immediately, before the camera starts to look for payouts.
PAID_IMMEDIATELY = ("blackjack", "even_money")


class DealerOutcome(Struct, frozen=True):
    cards: list[str]
    total: int
    soft: bool
    blackjack: bool
    bust: bool


class BackBet(Struct, frozen=True):
    stake: int | None
    net: int | None
    currency: str | None


class HandOutcome(Struct, frozen=True):
    cards: list[str]
    total: int
    soft: bool
    outcome: Result
    units: str | None
    stake: int | None
    net: int | None
    currency: str | None
    back_bet: BackBet | None


class SideBet(Struct, frozen=True):
    name: str
    outcome: Literal["win", "lose", "undetermined"]
    combination: str | None
    units: str | None
    stake: int | None
    net: int | None
    currency: str | None


class SeatOutcome(Struct, frozen=True):
    seat: int
    hands: list[HandOutcome]
    side_bets: list[SideBet]
    payout: Payout


class Outcome(Struct, frozen=True, omit_defaults=True):
    id: str
    table: str | None
    rev: int
    status: Literal["clean", "review"]
    dealer: DealerOutcome
    seats: list[SeatOutcome]
    findings: list[Finding]
    layout_side_bets: list[SideBet] = []


def calculate_outcome(
    message: Message,
    *,
    table: str | None,
    rules: BlackjackRules,
    rev: int = 1,
    fixes: Mapping[str, str] | None = None,
) -> Outcome:
    """Return the outcome of a round.

    `fixes` maps card addresses to the correct labels. An invalid fix raises BadFix.
    """
    if message.canceled:
        raise ValueError("A canceled round is sensor noise and has no outcome.")
    if fixes:
        message = with_fixes(message, fixes)
    dealer = blackjack.dealer_hand(labels(message.dealer.stack), rules)
    doubts = list(doubtful_cards(message, rules.min_certainty))
    seats = [
        _Seat(number, player, dealer, rules)
        for number, player in enumerate(message.players, start=1)
        if player.stacks
    ]
    findings = [*diagnostics(message), *_dealer_faults(dealer, seats), *doubts]
    any_hand_may_be_wrong = _has_unmatched_diagnostic(message, seats)
    outcomes = []
    for seat in seats:
        cards_are_sure = not any(doubt.seat in (None, seat.number) for doubt in doubts)
        outcome = seat.outcome(reliable=cards_are_sure and message.has_chip_stacks)
        if outcome.payout.verdict != "match" and (any_hand_may_be_wrong or _lacks_only_early_payout(outcome)):
            outcome = replace(outcome, payout=replace(outcome.payout, verdict="unknown"))
        outcomes.append(outcome)
        findings += seat.findings(outcome.payout)
    return Outcome(
        id=str(message.id),
        table=table,
        rev=rev,
        status="review" if findings else "clean",
        dealer=DealerOutcome(
            list(dealer.cards), *blackjack.total(dealer.cards), dealer.blackjack, dealer.bust
        ),
        seats=outcomes,
        findings=findings,
        layout_side_bets=[
            _side_bet(name, Bet(worth(chips), None), None)
            for name, chips in message.layout_side_bets.items()
            if chips
        ],
    )


@dataclass(frozen=True)
class _Seat:
    number: int
    player: Player
    dealer: DealerHand
    rules: BlackjackRules

    def hands(self) -> list[Hand]:
        split = len(self.player.stacks) > 1
        return [hand_of(stack, split=split) for stack in self.player.stacks]

    def outcome(self, *, reliable: bool) -> SeatOutcome:
        hands, side_bets, bets = [], [], []
        for index, (stack, hand) in enumerate(zip(self.player.stacks, self.hands(), strict=True)):
            settlement = blackjack.settle(hand, self.dealer, self.rules, first_hand=index == 0)
            main = _bet_on(hand, stack.main_bet_stacks, settlement)
            if hand.doubled and len(stack.main_bet_stacks) < 2:
                main = Bet(None, settlement.rate)  # one stack may be the first bet, or both piled up
            back = _bet_on(hand, stack.back_bet_stacks, settlement) if stack.back_bet_stacks else None
            bets += [main, back] if back else [main]
            hands.append(_hand_outcome(hand, settlement, main, back))
        for name, chips in self.player.side_bets.items():
            if chips:
                result = blackjack.settle_side_bet(name, self._first_two_cards(), self.dealer)
                bets.append(Bet(worth(chips), result.rate if result else None))
                side_bets.append(_side_bet(name, bets[-1], result.combination if result else None))
        payout = check_payout(self.player, bets, reliable=reliable and self._chips_are_reliable(hands))
        return SeatOutcome(self.number, hands, side_bets, payout)

    def findings(self, payout: Payout) -> Iterator[Finding]:
        for hand in self.hands():
            which = {"seat": self.number, "cards": " ".join(hand.cards)}
            if hand.card_missing:
                yield Finding("undetermined_hand", phrases.CARD_MISSING(**which), self.number)
            elif blackjack.waits_for_dealer(hand, self.dealer):
                yield Finding("undetermined_hand", phrases.NEEDS_DEALER(**which), self.number)
            elif hand.settled_early == "even_money" and not blackjack.even_money_is_offered(
                hand, self.dealer
            ):
                yield Finding("even_money_not_offered", phrases.EVEN_MONEY(**which), self.number)
        if finding := wrong_payout(self.number, self.player, payout):
            yield finding

    def _first_two_cards(self) -> Sequence[str]:
        """Return the cards that decide side bets. After a split, they are the bottom cards of two hands."""
        if len(self.player.stacks) == 1:
            return labels(self.player.stacks[0])[:2]
        bottoms = [in_order_seen(stack.cards)[0] for stack in self.player.stacks]
        return [card.label for card in in_order_seen(bottoms)[:2]]

    def _chips_are_reliable(self, hands: Sequence[HandOutcome]) -> bool:
        if any(chips.is_doubtful(self.rules.min_certainty) for chips in self.player.bets_and_payouts()):
            return False
        if self.player.payout_stacks:
            # The feed does not report insurance, which is paid in exactly this case.
            return not (self.dealer.blackjack and self.dealer.shows_ace)
        return not any(hand.outcome in PAID_IMMEDIATELY for hand in hands)


def _has_unmatched_diagnostic(message: Message, seats: Sequence[_Seat]) -> bool:
    """Tell whether the camera reported a missing card or a surrender that matches no hand.

    Some hand was then misread, and these two diagnostics do not say which.
    """
    reported = {diagnostic.type for diagnostic in message.diagnostics}
    hands = [hand for seat in seats for hand in seat.hands()]
    return (CARD_MISSING in reported and not any(hand.card_missing for hand in hands)) or (
        LEGACY_SURRENDER in reported and not any(hand.settled_early == "surrender" for hand in hands)
    )


def _lacks_only_early_payout(seat: SeatOutcome) -> bool:
    """Tell whether the payout is short by exactly the winnings that the dealer pays immediately.

    This happens when the camera misses a blackjack's payout but sees a side bet's, which is paid later.
    """
    bets = [bet for hand in seat.hands if hand.outcome in PAID_IMMEDIATELY for bet in (hand, hand.back_bet)]
    return -seat.payout.excess == sum(bet.net or 0 for bet in bets if bet) > 0


def _dealer_faults(dealer: DealerHand, seats: Sequence[_Seat]) -> Iterator[Finding]:
    points = blackjack.total(dealer.cards).points
    if dealer.too_many:
        text = phrases.DREW_TOO_MANY(points=points, cards=" ".join(dealer.too_many))
        yield Finding("dealer_drew_too_many", text)
    if any(blackjack.waits_for_dealer(hand, dealer) for seat in seats for hand in seat.hands()):
        text = phrases.STOPPED_SHORT(points=points) if dealer.cards else phrases.DEALER_HAS_NO_CARDS()
        yield Finding("dealer_stopped_short", text)


def _bet_on(hand: Hand, chips: Sequence[ChipStack], settlement: Settlement) -> Bet:
    amount = worth(chips)
    rate = settlement.rate
    if rate and settlement.first_bet_only and hand.doubled and len(chips) > 1:
        # A player may double for less, so of two stacks the earlier one is the first bet.
        first = worth(in_order_seen(chips)[:1]) if len(chips) == 2 else None
        rate *= Fraction(first.minor_units, amount.minor_units or 1) if first and amount else Fraction(1, 2)
    return Bet(amount, rate)


def _hand_outcome(hand: Hand, settlement: Settlement, main: Bet, back: Bet | None) -> HandOutcome:
    points, soft = blackjack.total(hand.cards)
    return HandOutcome(
        list(hand.cards),
        points,
        soft,
        settlement.result,
        _decimal(settlement.units(hand)),
        *_stake_net_currency(main),
        back_bet=BackBet(*_stake_net_currency(back)) if back else None,
    )


def _side_bet(name: str, bet: Bet, combination: str | None) -> SideBet:
    return SideBet(
        name,
        "undetermined" if bet.rate is None else "win" if bet.won else "lose",
        combination,
        _decimal(bet.rate),
        *_stake_net_currency(bet),
    )


def _stake_net_currency(bet: Bet) -> tuple[int | None, int | None, str | None]:
    return (bet.amount.minor_units, bet.net, bet.amount.currency) if bet.amount else (None, None, None)


def _decimal(units: Fraction | int | None) -> str | None:
    return None if units is None else str(Decimal(units.numerator) / units.denominator)

"""Calculates a vision message's outcome: who won, what each bet was owed, and what looks wrong."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from msgspec import Struct

from common.phrases import LIST, Text
from rounds.blackjack import phrases, procedure
from rounds.blackjack.cards import labels, with_fixes
from rounds.blackjack.chips import read_chips, worth
from rounds.blackjack.findings import Finding, diagnostics, doubtful_cards
from rounds.blackjack.message import CARD_MISSING, LEGACY_SURRENDER, Message
from rounds.blackjack.payout_check import Bet, Payout, check_payout, why_unchecked, wrong_payout
from rounds.blackjack.seat import PlayedHand, Seat
from rounds.games import blackjack
from rounds.games.blackjack import BlackjackRules, Result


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
    #: The details that could not be read. They are no findings.
    notes: list[str] = []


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
    doubted = {doubt.seat for doubt in doubts}
    seats = [
        Seat(number, player, dealer, rules, phrases.DOUBTFUL_CARDS() if doubted & {None, number} else None)
        for number, player in enumerate(message.players, start=1)
        if player.stacks or player.payout_stacks
    ]
    findings = [*diagnostics(message), *procedure.dealer_faults(dealer, seats), *doubts]
    misread = _unmatched_diagnostic(message, seats)
    outcomes = []
    for seat in seats:
        payout, finding = _check(message, seat)
        if misread and payout.verdict != "match":
            payout, finding = _check(message, replace(seat, doubt=misread))
        hands, side_bets = map(_hand_outcome, seat.hands), (_side_bet(*played) for played in seat.side_bets)
        outcomes.append(SeatOutcome(seat.number, list(hands), list(side_bets), payout))
        findings += procedure.seat_faults(seat)
        if finding and finding not in findings:
            findings.append(finding)
    findings += _unchecked_beside_seats(message)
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
        notes=[str(note) for note in message.notes],
    )


def _check(message: Message, seat: Seat) -> tuple[Payout, Finding | None]:
    """Check a seat's payout. Return it with its finding, which has no seat if the cause is the camera's."""
    player, bets, rules = seat.player, seat.bets, seat.rules
    lacks_fields = any(field.seat in (None, seat.number) for field in message.unread_money)
    payout = check_payout(player, bets, reliable=message.has_chip_stacks and not lacks_fields, rules=rules)
    if payout.verdict != "unknown":
        return payout, wrong_payout(seat.number, player, payout)
    if lacks_fields:
        return payout, None  # the round's one finding names them
    if not message.has_chip_stacks:
        was_due = rules.chip_detection != "none" and any(bet.owed.most != 0 for bet in bets)
        return payout, Finding("payout_unchecked", phrases.NO_CHIPS_SEEN()) if was_due else None
    has_values = any(read_chips(each.bets_and_payouts()) for each in message.players)
    if not has_values and rules.chip_detection == "values":
        return payout, Finding("payout_unchecked", phrases.NO_VALUES_SEEN())
    text = phrases.UNCHECKED(seat=seat.number, reason=why_unchecked(bets, seat.chips))
    return payout, Finding("payout_unchecked", text, seat.number)


def _unchecked_beside_seats(message: Message) -> Iterator[Finding]:
    if names := sorted({field.name for field in message.unread_money}):
        yield Finding("payout_unchecked", phrases.UNREAD_MONEY(fields=LIST.join(names[:10])))
    if names := [name for name, stacks in message.layout_side_bets.items() if stacks]:
        yield Finding("payout_unchecked", phrases.LAYOUT_UNCHECKED(names=LIST.join(names)))


def _unmatched_diagnostic(message: Message, seats: Sequence[Seat]) -> Text | None:
    """Say so if the camera reported a missing card or a surrender that matches no hand.

    Some hand was then misread, and these two diagnostics do not say which.
    """
    reported = {diagnostic.type for diagnostic in message.diagnostics}
    hands = [played.hand for seat in seats for played in seat.hands]
    if CARD_MISSING in reported and not any(hand.card_missing for hand in hands):
        return phrases.FITS_NO_HAND(name=CARD_MISSING)
    if LEGACY_SURRENDER in reported and not any(hand.settled_early == "surrender" for hand in hands):
        return phrases.FITS_NO_HAND(name=LEGACY_SURRENDER)
    return None


def _hand_outcome(played: PlayedHand) -> HandOutcome:
    hand, settlement, main, back = played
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

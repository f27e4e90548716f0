"""Checks that the dealer and the seats played by the rules."""

from collections.abc import Iterator, Sequence

from common.phrases import Text
from rounds.blackjack import phrases
from rounds.blackjack.cards import in_order_seen
from rounds.blackjack.findings import Finding
from rounds.blackjack.seat import Seat
from rounds.games import blackjack
from rounds.games.blackjack import DealerHand


def dealer_faults(dealer: DealerHand, seats: Sequence[Seat]) -> Iterator[Finding]:
    points = blackjack.total(dealer.cards).points
    if dealer.too_many:
        text = phrases.DREW_TOO_MANY(points=points, cards=" ".join(dealer.too_many))
        yield Finding("dealer_drew_too_many", text)
    if any(blackjack.waits_for_dealer(played.hand, dealer) for seat in seats for played in seat.hands):
        text = phrases.STOPPED_SHORT(points=points) if dealer.cards else phrases.DEALER_HAS_NO_CARDS()
        yield Finding("dealer_stopped_short", text)


def seat_faults(seat: Seat) -> Iterator[Finding]:
    for hand, *_bets in seat.hands:
        which = {"seat": seat.number, "cards": " ".join(hand.cards)}
        if hand.card_missing:
            yield Finding("undetermined_hand", phrases.CARD_MISSING(**which), seat.number)
        elif blackjack.waits_for_dealer(hand, seat.dealer):
            yield Finding("undetermined_hand", phrases.NEEDS_DEALER(**which), seat.number)
        elif hand.settled_early == "even_money" and not blackjack.even_money_is_offered(hand, seat.dealer):
            yield Finding("even_money_not_offered", phrases.EVEN_MONEY(**which), seat.number)
    for text in (*_illegal_hands(seat), *_illegal_insurance(seat)):
        yield Finding("illegal_play", text, seat.number)


def _illegal_hands(seat: Seat) -> Iterator[Text]:
    if len(seat.hands) > 1 and len({blackjack.card_points(card) for card in seat.first_cards}) > 1:
        yield phrases.SPLIT_UNLIKE(seat=seat.number, cards=" ".join(seat.first_cards))
    for (hand, *_bets), stack in zip(seat.hands, seat.player.stacks, strict=True):
        which = {"seat": seat.number, "cards": " ".join(hand.cards)}
        if blackjack.total(hand.cards[:-1]).points > 21:
            yield phrases.CARD_AFTER_BUST(**which)
        if hand.doubled and len(hand.cards) > 3:
            yield phrases.CARDS_AFTER_DOUBLE(**which)
        if hand.settled_early == "surrender" and len(hand.cards) > 2:
            yield phrases.SURRENDER_AFTER_CARD(**which)
        # Of three stacks or more, nothing says how many were the first bet.
        if hand.doubled and len(stack.main_bet_stacks) == 2:
            first, second = ([each] for each in in_order_seen(stack.main_bet_stacks))
            if seat.chips.bounds(first).is_below(seat.chips.bounds(second)):
                stakes = {"stake": seat.chips.worth(first), "double": seat.chips.worth(second)}
                yield phrases.DOUBLE_ABOVE_STAKE(**which, **stakes)


def _illegal_insurance(seat: Seat) -> Iterator[Text]:
    if not (seat.insurance and seat.hands and seat.dealer.cards):
        return
    most = seat.first_bets.most
    if not seat.dealer.shows_ace:
        yield phrases.INSURANCE_WITHOUT_ACE(seat=seat.number)
    elif most is not None and 2 * seat.chips.bounds(seat.insurance).least > most:
        yield phrases.INSURANCE_ABOVE_HALF(seat=seat.number)

"""One seat's hands and bets: what each bet won, or how much it can have won where something is unknown."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from common.phrases import Text
from rounds.blackjack import phrases
from rounds.blackjack.cards import hand_of, in_order_seen, labels
from rounds.blackjack.message import ChipStack, Player, Stack
from rounds.blackjack.payout_check import Bet, Bounds, SeatChips, total
from rounds.games import blackjack
from rounds.games.blackjack import BlackjackRules, DealerHand, Hand, Settlement

#: The dealer pays these results immediately, before the camera starts to look for payouts.
PAID_IMMEDIATELY = ("blackjack", "even_money")
#: The most that a hand can win whose cards are not sure: one of them may be that of an unnoticed double.
TOP_RATE = 2


class PlayedHand(NamedTuple):
    hand: Hand
    settlement: Settlement
    main: Bet
    back: Bet | None


class PlayedSideBet(NamedTuple):
    name: str
    bet: Bet
    combination: str | None


@dataclass(frozen=True)
class Seat:
    number: int
    player: Player
    dealer: DealerHand
    rules: BlackjackRules
    #: Why its cards or the dealer's may not be as they were read. Any of its bets may then have won.
    doubt: Text | None = None

    @cached_property
    def chips(self) -> SeatChips:
        return SeatChips(self.player, self.rules)

    @cached_property
    def hands(self) -> list[PlayedHand]:
        return [self._play(stack, first=index == 0) for index, stack in enumerate(self.player.stacks)]

    @cached_property
    def side_bets(self) -> list[PlayedSideBet]:
        return [self._play_side_bet(name, stacks) for name, stacks in self.player.side_bets.items() if stacks]

    @property
    def bets(self) -> list[Bet]:
        """Return all that a payout here can be for, including what the camera cannot have seen."""
        bets = [bet for played in self.hands for bet in (played.main, played.back) if bet]
        bets += [played.bet for played in self.side_bets]
        if not self.hands:
            return [*bets, Bet(None, None, Bounds(0, None, phrases.NO_HAND()))]
        if self._may_have_unseen_insurance(total(bet.owed for bet in bets)):
            # It is at most half of the first bet, and pays 2:1.
            bets.append(Bet(None, 0, Bounds(0, self.first_bets.most, phrases.UNSEEN_INSURANCE())))
        return bets

    @property
    def first_bets(self) -> Bounds:
        """Return what the player and any back bettors staked before a double or a split."""
        stack = self.player.stacks[0]
        main = stack.main_bet_stacks
        first = in_order_seen(main)[:1] if stack.is_doubled and len(main) == 2 else main
        return self.chips.bounds([*first, *stack.back_bet_stacks] if first else [])

    @property
    def insurance(self) -> list[ChipStack] | None:
        """Return the stacks on insurance, or None if the camera does not report that bet."""
        named = [
            stacks
            for name, stacks in self.player.side_bets.items()
            if blackjack.side_bet_named(name) == blackjack.INSURANCE
        ]
        return [stack for stacks in named for stack in stacks] if named else None

    @property
    def first_cards(self) -> list[str]:
        """Return the cards that were dealt first. After a split, they are the hands' bottom cards."""
        if len(self.player.stacks) == 1:
            return list(labels(self.player.stacks[0])[:2])
        bottoms = [in_order_seen(stack.cards)[0] for stack in self.player.stacks]
        return [card.label for card in in_order_seen(bottoms)]

    def _may_have_unseen_insurance(self, owed: Bounds) -> bool:
        payout = self.player.payout_stacks
        if not (payout and self.dealer.blackjack and self.dealer.shows_ace) or self.doubt:
            return False
        took_even_money = self.hands[0].hand.settled_early == "even_money"
        return self.insurance is None and not took_even_money and self.chips.paid != owed

    def _play(self, stack: Stack, *, first: bool) -> PlayedHand:
        hand = hand_of(stack, split=len(self.player.stacks) > 1)
        settlement = blackjack.settle(hand, self.dealer, self.rules, first_hand=first)
        main = self._bet_on(hand, stack.main_bet_stacks, settlement, doubles=hand.doubled)
        back = self._bet_on(hand, stack.back_bet_stacks, settlement) if stack.back_bet_stacks else None
        return PlayedHand(hand, settlement, main, back)

    def _bet_on(
        self, hand: Hand, stacks: Sequence[ChipStack], settlement: Settlement, *, doubles: bool = False
    ) -> Bet:
        amount, stake, rate = self.chips.worth(stacks), self.chips.bounds(stacks), settlement.rate
        if doubles and len(stacks) < 2:  # one stack may be the first bet, or both piled up
            amount, stake = None, total([stake, Bounds(0, stake.most, phrases.DOUBLE_IN_ONE_STACK())])
        elif rate and settlement.first_bet_only and hand.doubled and len(stacks) > 1:
            # A player may double for less, so of two stacks the earlier one is the first bet.
            first = self.chips.worth(in_order_seen(stacks)[:1]) if len(stacks) == 2 else None
            part, whole = (first.minor_units, amount.minor_units or 1) if first and amount else (1, 2)
            rate *= Fraction(part, whole)
        bet = self._bet(stacks, stake, rate, TOP_RATE, phrases.HAND_UNDETERMINED())
        return bet._replace(amount=amount, paid_early=settlement.result in PAID_IMMEDIATELY)

    def _play_side_bet(self, name: str, stacks: Sequence[ChipStack]) -> PlayedSideBet:
        result = blackjack.settle_side_bet(name, self.first_cards[:2], self.dealer, self.rules)
        top_rate = blackjack.top_side_odds(name, self.rules)
        why = (phrases.SIDE_BET_UNDETERMINED if top_rate else phrases.SIDE_BET_UNKNOWN)(name=name)
        bet = self._bet(stacks, self.chips.bounds(stacks), result.rate if result else None, top_rate, why)
        return PlayedSideBet(name, bet, result.combination if result else None)

    def _bet(
        self,
        stacks: Sequence[ChipStack],
        stake: Bounds,
        rate: Fraction | int | None,
        top_rate: Fraction | int | None,
        why_undetermined: Text,
    ) -> Bet:
        def most_at(rate: Fraction | int | None) -> int | None:
            return None if stake.most is None or rate is None else self.chips.net(stake.most, rate)

        if rate is None or self.doubt:
            owed = Bounds(0, most_at(top_rate), self.doubt or why_undetermined)
        elif rate > 0:
            owed = Bounds(self.chips.net(stake.least, rate), most_at(rate), stake.unknown)
        else:
            owed = Bounds(0, 0)
        may_be_no_bet = bool(stacks) and all(stack.is_doubtful(self.rules.min_certainty) for stack in stacks)
        doubtful = may_be_no_bet or bool(self.doubt)
        return Bet(self.chips.worth(stacks), rate, owed, self.chips, doubtful=doubtful)

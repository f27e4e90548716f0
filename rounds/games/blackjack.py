"""Blackjack: totals, the dealer's procedure, what each hand pays, and the side bets.

Cards are given in the order they were dealt. The chips are physical, so the game offers no spots to bet
on and is not in the registry of games.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Literal, NamedTuple

import msgspec

from common.spelling import squeezed
from rounds.games.cards import RANKS, Card, rank, rank_number, suit

GAME = "blackjack"

Result = Literal["blackjack", "win", "push", "lose", "bust", "surrender", "even_money", "undetermined"]

STRAIGHTS = [{*(*RANKS, "A")[low : low + 3]} for low in range(12)]
RED_SUITS = {"H", "D"}
BLACKJACK_PAYS = {"3:2": Fraction(3, 2), "6:5": Fraction(6, 5)}

INSURANCE, INSURANCE_PAYS = "insurance", 2
#: Each side bet's combinations. A combination's odds are the setting of its name and `_pays`.
SIDE_BETS: dict[str, tuple[str, ...]] = {
    "perfect_pairs": ("perfect_pair", "coloured_pair", "mixed_pair"),
    "21+3": ("suited_trips", "straight_flush", "trips", "straight", "flush"),
    INSURANCE: (),
}
_SIDE_BET_SPELLINGS = {
    **{squeezed(name): name for name in SIDE_BETS},
    **dict.fromkeys(["21plus3", "twentyoneplusthree", "twentyoneplus3"], "21+3"),
    "perfectpair": "perfect_pairs",
}

Odds = Annotated[int, msgspec.Meta(ge=1, le=1000)]


class BlackjackRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of one blackjack table."""

    soft_17: Literal["stand", "hit"] = "stand"
    blackjack_pays: Literal["3:2", "6:5"] = "3:2"
    dealer_blackjack_takes: Literal["all", "original"] = "all"
    min_certainty: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5
    #: What the camera reads of chips: their values, only that a stack is there, or nothing.
    chip_detection: Literal["values", "stacks", "none"] = "values"
    #: In whole currency units. With None, winnings are rounded to the currency's minor unit.
    smallest_chip: Annotated[float, msgspec.Meta(ge=0, le=10**8)] | None = None
    rounding: Literal["down", "nearest", "up"] = "down"
    perfect_pair_pays: Odds = 25
    coloured_pair_pays: Odds = 12
    mixed_pair_pays: Odds = 6
    suited_trips_pays: Odds = 100
    straight_flush_pays: Odds = 40
    trips_pays: Odds = 30
    straight_pays: Odds = 10
    flush_pays: Odds = 5

    def odds(self, combination: str) -> int:
        odds: int = getattr(self, f"{combination}_pays")
        return odds


DEFAULT_RULES = BlackjackRules()


def round_to_chip(amount: Fraction, chip: int, rules: BlackjackRules) -> int:
    """Round an amount to a whole number of the smallest chip, as the house does."""
    chips = amount / chip + (Fraction(1, 2) if rules.rounding == "nearest" else 0)
    return chip * (math.ceil(chips) if rules.rounding == "up" else math.floor(chips))


class Total(NamedTuple):
    points: int
    soft: bool


def card_points(card: Card) -> int:
    return min(rank_number(card), 10)


def total(cards: Sequence[Card]) -> Total:
    """Return the total of the cards. Aces count 1, but one ace counts 11 if the total stays within 21."""
    hard = sum(card_points(card) for card in cards)
    soft = hard <= 11 and any(rank(card) == "A" for card in cards)
    return Total(hard + 10 if soft else hard, soft)


def is_two_card_21(cards: Sequence[Card]) -> bool:
    return len(cards) == 2 and total(cards).points == 21


@dataclass(frozen=True)
class Hand:
    cards: tuple[Card, ...]
    doubled: bool = False
    split: bool = False
    settled_early: Literal["surrender", "even_money"] | None = None

    @property
    def bets(self) -> int:
        """Return the stake as a multiple of the first bet: 2 after a double, otherwise 1."""
        return 2 if self.doubled else 1

    @property
    def card_missing(self) -> bool:
        return len(self.cards) < (3 if self.doubled else 2)

    @property
    def blackjack(self) -> bool:
        return is_two_card_21(self.cards) and not self.split

    @property
    def bust(self) -> bool:
        return total(self.cards).points > 21


def dealer_draws(cards: Sequence[Card], rules: BlackjackRules) -> bool:
    points, soft = total(cards)
    return points < 17 or (points == 17 and soft and rules.soft_17 == "hit")


@dataclass(frozen=True)
class DealerHand:
    """The dealer's cards that count, and any that were drawn after the rules said to stop."""

    cards: tuple[Card, ...]
    too_many: tuple[Card, ...]
    finished: bool

    @property
    def blackjack(self) -> bool:
        return is_two_card_21(self.cards)

    @property
    def bust(self) -> bool:
        return total(self.cards).points > 21

    @property
    def shows_ace(self) -> bool:
        return bool(self.cards) and rank(self.cards[0]) == "A"

    @property
    def could_still_make_blackjack(self) -> bool:
        return len(self.cards) < 2 and all(card_points(card) in (1, 10) for card in self.cards)


def dealer_hand(cards: Sequence[Card], rules: BlackjackRules) -> DealerHand:
    for count in range(2, len(cards) + 1):
        if not dealer_draws(cards[:count], rules):
            return DealerHand(tuple(cards[:count]), too_many=tuple(cards[count:]), finished=True)
    return DealerHand(tuple(cards), too_many=(), finished=False)


def waits_for_dealer(hand: Hand, dealer: DealerHand) -> bool:
    """Tell whether this hand needs a card that the dealer did not draw.

    If no hand does, the dealer may stop.
    """
    if hand.card_missing or hand.settled_early or hand.bust:
        return False
    if hand.blackjack:
        return dealer.could_still_make_blackjack
    return not dealer.finished


def even_money_is_offered(hand: Hand, dealer: DealerHand) -> bool:
    return hand.blackjack and dealer.shows_ace


class Settlement(NamedTuple):
    """A hand's result, and the net win for each chip staked (None while undetermined)."""

    result: Result
    rate: Fraction | None
    first_bet_only: bool = False
    """The rate applies to the first bet alone, and the extra stake of a double is returned."""

    def units(self, hand: Hand) -> Fraction | None:
        """Return the net result as a multiple of the first bet."""
        if self.rate is None:
            return None
        return self.rate if self.first_bet_only else self.rate * hand.bets


WIN = Settlement("win", Fraction(1))
PUSH = Settlement("push", Fraction(0))
LOSE = Settlement("lose", Fraction(-1))
BUST = Settlement("bust", Fraction(-1))


def settle(hand: Hand, dealer: DealerHand, rules: BlackjackRules, *, first_hand: bool = True) -> Settlement:
    """Settle one hand on its own. `first_hand` is false for the further hands of a seat that split."""
    if hand.card_missing or waits_for_dealer(hand, dealer):
        return Settlement("undetermined", None)
    if hand.settled_early == "surrender":
        return Settlement("surrender", Fraction(-1, 2))
    if hand.settled_early == "even_money":
        return Settlement("even_money", Fraction(1))
    if hand.blackjack:
        return PUSH if dealer.blackjack else Settlement("blackjack", BLACKJACK_PAYS[rules.blackjack_pays])
    if dealer.blackjack and rules.dealer_blackjack_takes == "original":
        return (BUST if hand.bust else LOSE)._replace(first_bet_only=True) if first_hand else PUSH
    if hand.bust:
        return BUST
    if dealer.blackjack:
        return LOSE
    player_points, dealer_points = total(hand.cards).points, total(dealer.cards).points
    if dealer.bust or player_points > dealer_points:
        return WIN
    return PUSH if player_points == dealer_points else LOSE


class SideResult(NamedTuple):
    """The combination that a side bet made, and its net win for each chip staked."""

    combination: str | None
    rate: int


NO_COMBINATION = SideResult(None, -1)


def perfect_pairs(first: Card, second: Card, rules: BlackjackRules = DEFAULT_RULES) -> SideResult:
    if rank(first) != rank(second):
        return NO_COMBINATION
    if suit(first) == suit(second):
        return _won("perfect_pair", rules)
    same_colour = (suit(first) in RED_SUITS) == (suit(second) in RED_SUITS)
    return _won("coloured_pair" if same_colour else "mixed_pair", rules)


def twenty_one_plus_three(*cards: Card, rules: BlackjackRules = DEFAULT_RULES) -> SideResult:
    ranks = {rank(card) for card in cards}
    flush = len({suit(card) for card in cards}) == 1
    if len(ranks) == 1:
        return _won("suited_trips" if flush else "trips", rules)
    if ranks in STRAIGHTS:
        return _won("straight_flush" if flush else "straight", rules)
    return _won("flush", rules) if flush else NO_COMBINATION


def _won(combination: str, rules: BlackjackRules) -> SideResult:
    return SideResult(combination, rules.odds(combination))


def side_bet_named(name: str) -> str | None:
    """Return our name for a side bet, whatever its case and punctuation, or None if its rules are unknown."""
    return _SIDE_BET_SPELLINGS.get(squeezed(name))


def top_side_odds(name: str, rules: BlackjackRules) -> int | None:
    """Return the most that a side bet can pay for each chip, or None if its rules are unknown."""
    known = side_bet_named(name)
    return max(map(rules.odds, SIDE_BETS[known]), default=INSURANCE_PAYS) if known else None


def settle_side_bet(
    name: str, first_two: Sequence[Card], dealer: DealerHand, rules: BlackjackRules = DEFAULT_RULES
) -> SideResult | None:
    """Return a side bet's result, or None if its rules are unknown or its cards were not all seen."""
    known = side_bet_named(name)
    if known == INSURANCE and not dealer.could_still_make_blackjack:
        return SideResult(None, INSURANCE_PAYS) if dealer.blackjack else NO_COMBINATION
    if len(first_two) < 2:
        return None
    if known == "perfect_pairs":
        return perfect_pairs(first_two[0], first_two[1], rules)
    if known == "21+3" and dealer.cards:
        return twenty_one_plus_three(*first_two, dealer.cards[0], rules=rules)
    return None

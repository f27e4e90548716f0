"""A simulated blackjack table and the camera above it. The same seed gives the same messages."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from fractions import Fraction
from random import Random
from typing import Literal, get_args
from uuid import UUID

import msgspec

from rounds.blackjack.cards import hand_of
from rounds.blackjack.chips import worth
from rounds.blackjack.message import (
    Card,
    ChipStack,
    Dealer,
    Message,
    Money,
    Phase,
    Player,
    Point,
    Stack,
    Timestamp,
    Tracking,
)
from rounds.games import blackjack
from rounds.games.blackjack import BlackjackRules, DealerHand, Hand
from rounds.games.cards import shuffled

Fault = Literal["overpay", "underpay", "doubtful_card", "noise"]

SEATS = 7
DECKS = 6
CUT_CARD = 104
FRAMES_PER_SECOND = 25
CHIP_CENTS = (50000, 10000, 2500, 500, 100, 50)
STAKE_CENTS = (1000, 1500, 2500, 2500, 5000, 10000)
SMALL_BET_CENTS = 500

# Pixels of a 1920 by 1080 picture. The dealer stands at the top, at the centre of the half circle.
CENTRE = (960, 60)
CARD_CORNERS = ((-32, -45), (32, -45), (32, 45), (-32, 45))
CHIP_RADIUS = 21
DEALER_ROW, CARD_ROW, SIDE_BET_ROW, BET_ROW, BACK_BET_ROW = 170, 660, 755, 820, 885
SPLIT_GAP = 104


class BlackjackTable:
    """Deals from a fairly shuffled shoe. `fault_rate` is the share of messages that have a fault."""

    def __init__(
        self, seed: int | str, *, rules: BlackjackRules | None = None, fault_rate: float = 0
    ) -> None:
        self.rng = Random(seed)
        self.rules = rules or BlackjackRules()
        self.fault_rate = fault_rate
        self.shoe: list[str] = []

    def play(self, *, now: datetime, fault: Fault | None = None) -> bytes:
        """Return the JSON message of a round that ends at `now`, with the given fault if any."""
        if fault is None and self.rng.random() < self.fault_rate:
            fault = self.rng.choice(get_args(Fault))
        while True:
            if len(self.shoe) < CUT_CARD:
                self.shoe = shuffled(DECKS, self.rng)
            deal = _Deal(self.rng, self.shoe, self.rules)
            if fault == "noise":
                deal.play_noise()
                break
            deal.play()
            if fault is None or deal.add_fault(fault):
                break
        return msgspec.json.encode(deal.message(now))


def move(hand: Hand, up_card: str) -> Literal["hit", "stand", "double", "split", "surrender", "even_money"]:
    """Choose a player's move: roughly basic strategy, but always taking even money."""
    points, soft = blackjack.total(hand.cards)
    up, first, second = (blackjack.card_points(card) for card in (up_card, *hand.cards[:2]))
    weak_dealer = 2 <= up <= 6
    if hand.blackjack and up == 1:
        return "even_money"
    if len(hand.cards) == 2 and not hand.split:
        if first == second and (first in (1, 8) or (weak_dealer and first in (2, 3, 6, 7, 9))):
            return "split"
        if points in (15, 16) and not soft and up == 10:
            return "surrender"
    if len(hand.cards) == 2 and points in (9, 10, 11) and (weak_dealer or 1 < up < points - 1):
        return "double"
    stands_on = 18 if soft else 13 if weak_dealer else 17
    return "stand" if hand.doubled or points >= stands_on else "hit"


@dataclass(frozen=True)
class _Place:
    """A seat's own axes: `out` runs from the dealer towards the player, and `across` at right angles."""

    degrees: float
    shift: float = 0

    def point(self, out: float, across: float) -> Point:
        cos, sin = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        across += self.shift
        return CENTRE[0] + out * cos + across * sin, CENTRE[1] + out * sin - across * cos


@dataclass
class _Box:
    """One hand in play: where it lies, and what the camera has seen of it."""

    place: _Place
    stack: Stack
    split: bool = False

    @property
    def hand(self) -> Hand:
        return hand_of(self.stack, split=self.split)


class _Deal:
    """One round, with no hole card."""

    def __init__(self, rng: Random, shoe: list[str], rules: BlackjackRules) -> None:
        self.rng, self.shoe, self.rules = rng, shoe, rules
        self.frame = 0
        self.phases: list[tuple[Phase, int]] = [("EMPTY", 0)]
        self.tracks: list[Tracking] = []
        self.players = [Player() for _ in range(SEATS)]
        self.seats: dict[int, list[_Box]] = {}
        self.dealer = Stack([])

    def play_noise(self) -> None:
        self._enter("PRE_FIRST_CARDS")
        seat = self.rng.randrange(SEATS)
        self.players[seat].initial_bets = [self._chips(SMALL_BET_CENTS, _seat_place(seat), BET_ROW)]
        self._enter("ROUND_CANCELED")

    def play(self) -> None:
        self._enter("PRE_FIRST_CARDS")
        for seat in sorted(self.rng.sample(range(SEATS), self.rng.randint(2, 5))):
            self._place_bets(seat)
        self._enter("FIRST_CARDS")
        for box in self._boxes():
            self._deal_to(box)
        self._deal_to_dealer()
        for box in self._boxes():
            self._deal_to(box)
        self._enter("PLAYERS_TURN")
        for boxes in self.seats.values():
            self._play_hand(boxes[0], boxes)
        self._enter("DEALERS_TURN")
        while any(blackjack.waits_for_dealer(box.hand, self._dealer_hand()) for box in self._boxes()):
            self._deal_to_dealer()
        self._enter("DEALER_DONE" if self._dealer_hand().finished else "DEALER_MAYBE_DONE")
        for seat, boxes in self.seats.items():
            self.players[seat].stacks = [box.stack for box in boxes]
            if cents := sum(self._winnings(seat)):
                self._pay(seat, cents)
        self._enter("ROUND_OVER")

    def add_fault(self, fault: Fault) -> bool:
        """Add the fault, or return False if it could not be seen in this round."""
        if fault == "doubtful_card":
            card = self.rng.choice(self.rng.choice(self._boxes()).stack.cards)
            card.certainty = round(self.rules.min_certainty * self.rng.uniform(0.4, 0.8), 3)
            return True
        paid = [seat for seat in self.seats if self.players[seat].payout_stacks]
        if not paid or self._dealer_hand().blackjack:
            return False
        seat = self.rng.choice(paid)
        error = self.rng.choice(STAKE_CENTS) if fault == "overpay" else -SMALL_BET_CENTS
        cents = sum(self._winnings(seat)) + error
        if cents > 0:
            self._pay(seat, cents)
        return cents > 0

    def message(self, now: datetime) -> Message:
        def stamp(frame: int) -> Timestamp:
            return Timestamp(now - timedelta(seconds=(self.frame - frame) / FRAMES_PER_SECOND), frame)

        for track in self.tracks:
            track.stop = self.frame
        return Message(
            id=UUID(int=self.rng.getrandbits(128), version=4),
            phase=self.phases[-1][0],
            players=self.players,
            dealer=Dealer(self.dealer if self.dealer.cards else None),
            lifetime=self.frame,
            initialized_ts=stamp(0),
            phase_timestamps={phase: [stamp(frame)] for phase, frame in self.phases},
        )

    def _place_bets(self, seat: int) -> None:
        place = _seat_place(seat)
        stack = Stack([], main_bet_stacks=[self._chips(self.rng.choice(STAKE_CENTS), place, BET_ROW)])
        if self.rng.random() < 0.1:
            stack.back_bet_stacks = [self._chips(2 * SMALL_BET_CENTS, place, BACK_BET_ROW)]
        for name, across in (("perfect_pairs", -50), ("21+3", 50)):
            placed = self.rng.random() < 0.25
            chips = [self._chips(SMALL_BET_CENTS, place, SIDE_BET_ROW, across)] if placed else []
            self.players[seat].side_bets[name] = chips
        self.seats[seat] = [_Box(place, stack)]

    def _play_hand(self, box: _Box, seat: list[_Box]) -> None:
        while (choice := move(box.hand, self._up_card())) != "stand":
            self._wait(1, 4)
            stake = _cents(box.stack.main_bet_stacks)
            if choice in ("surrender", "even_money"):
                box.stack.settled_early = "SURRENDERED" if choice == "surrender" else "EVEN_MONEY"
                return
            if choice == "split":
                self._split(box, seat, stake)
                return
            if choice == "double":
                box.stack.is_doubled = True
                beside = math.copysign(2 * CHIP_RADIUS + 2, box.place.shift)
                box.stack.main_bet_stacks.append(self._chips(stake, box.place, BET_ROW, beside))
            self._deal_to(box)

    def _split(self, box: _Box, seat: list[_Box], stake: int) -> None:
        other = _Box(replace(box.place, shift=-SPLIT_GAP / 2), Stack([box.stack.cards.pop()]), split=True)
        other.stack.main_bet_stacks = [self._chips(stake, other.place, BET_ROW)]
        box.place, box.split = replace(box.place, shift=SPLIT_GAP / 2), True
        seat.append(other)
        for each in seat:
            self._lay(each.stack.cards[0], each.place, CARD_ROW, 0)
        for each in seat:
            self._deal_to(each)
            self._play_hand(each, seat)

    def _winnings(self, seat: int) -> Iterator[int]:
        dealer, boxes = self._dealer_hand(), self.seats[seat]
        for box in boxes:
            rate = blackjack.settle(box.hand, dealer, self.rules).rate or Fraction(0)
            yield max(0, int(rate * _cents(box.stack.main_bet_stacks + box.stack.back_bet_stacks)))
        first_two = boxes[0].hand.cards[:2] if len(boxes) == 1 else [box.hand.cards[0] for box in boxes]
        for name, chips in self.players[seat].side_bets.items():
            if result := blackjack.settle_side_bet(name, first_two, dealer, self.rules):
                yield max(0, result.rate * _cents(chips))

    def _pay(self, seat: int, cents: int) -> None:
        self.players[seat].payout_stacks = [self._chips(cents, _seat_place(seat), BACK_BET_ROW - 15, 60)]

    def _deal_to(self, box: _Box) -> None:
        held = len(box.stack.cards)
        sideways = 90 if box.stack.is_doubled else 0
        box.stack.cards.append(self._lay(self._draw(), box.place, CARD_ROW - 44 * held, 12 * held, sideways))

    def _deal_to_dealer(self) -> None:
        across = 76 * (len(self.dealer.cards) - 1)
        self.dealer.cards.append(self._lay(self._draw(), _Place(90), DEALER_ROW, across))

    def _draw(self) -> Card:
        return Card(self.shoe.pop(), certainty=self._certainty(), tracking=self._track())

    def _lay(self, card: Card, place: _Place, out: float, across: float, turn: float = 0) -> Card:
        x, y = place.point(out + self.rng.uniform(-3, 3), across + self.rng.uniform(-3, 3))
        card.rotation = round(place.degrees - 90 + turn + self.rng.uniform(-4, 4), 1)
        cos, sin = math.cos(math.radians(card.rotation)), math.sin(math.radians(card.rotation))
        a, b, c, d = ((round(x + u * cos - v * sin), round(y + u * sin + v * cos)) for u, v in CARD_CORNERS)
        card.keypoints = (a, b, c, d)
        return card

    def _chips(self, cents: int, place: _Place, out: float, across: float = 0) -> ChipStack:
        chips = []
        for chip in CHIP_CENTS:
            count, cents = divmod(cents, chip)
            chips += [Money("EUR", chip // 100 or chip / 100)] * count
        x, y = map(round, place.point(out, across))
        lt, rb = (x - CHIP_RADIUS, y - CHIP_RADIUS), (x + CHIP_RADIUS, y + CHIP_RADIUS)
        return ChipStack(lt, rb, chips, certainty=self._certainty(), tracking=self._track())

    def _certainty(self) -> float:
        return max(self.rules.min_certainty, round(self.rng.uniform(0.9, 1), 3))

    def _track(self) -> Tracking:
        self._wait(0.6, 1.4)
        self.tracks.append(Tracking(start=self.frame, hit_counter_max=15))
        return self.tracks[-1]

    def _enter(self, phase: Phase) -> None:
        self._wait(0.5, 2)
        self.phases.append((phase, self.frame))

    def _wait(self, least_s: float, most_s: float) -> None:
        self.frame += round(self.rng.uniform(least_s, most_s) * FRAMES_PER_SECOND)

    def _boxes(self) -> list[_Box]:
        return [box for boxes in self.seats.values() for box in boxes]

    def _up_card(self) -> str:
        return self.dealer.cards[0].label

    def _dealer_hand(self) -> DealerHand:
        return blackjack.dealer_hand([card.label for card in self.dealer.cards], self.rules)


def _seat_place(seat: int) -> _Place:
    """The first seat is on the dealer's left, which is the right of the picture."""
    return _Place(degrees=24 + seat * 132 / (SEATS - 1))


def _cents(stacks: list[ChipStack]) -> int:
    amount = worth(stacks)
    return amount.minor_units if amount else 0

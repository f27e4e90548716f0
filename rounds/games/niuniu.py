"""Niuniu: three seats each play against the banker, with five cards a hand and a new deck every round."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import chain, pairwise, product
from random import Random
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from common.phrases import EITHER, LIST, Text, game_term
from rounds.games import phrases
from rounds.games.base import Deal, Dealt, Rules, Spot, Verdict
from rounds.games.bet_fates import LOSE, WIN, Cases, Chances, Fate, Fates, count_fates, pays, wins_if
from rounds.games.card_game import CardGame, Shape, present
from rounds.games.cards import Card, rank_number, shuffled
from rounds.games.niuniu_hands import (
    FIVE_FACES,
    FIVE_SMALL,
    NIUNIU,
    StrengthRange,
    count_winning_codes,
    possible_strengths,
    strength,
)

Code = Annotated[int, msgspec.Meta(ge=0, le=FIVE_SMALL)]
Winner = Literal["P", "B"]

SEATS = ("P1", "P2", "P3")
#: Each hand's positions. The hands are in dealing order.
HANDS = {hand: tuple(f"{hand}-{n}" for n in range(1, 6)) for hand in ("B", *SEATS)}
POSITIONS = ("F", *(pos for positions in HANDS.values() for pos in positions))
ROUNDS_A_SITTING = 60
#: The words for a double bet's win and for its loss, by the lowest winning code that they cover.
DOUBLE_CASES = {
    FIVE_FACES: (game_term("Wins with a special hand"), game_term("Loses to a special hand")),
    NIUNIU: (game_term("Wins with niuniu"), game_term("Loses to niuniu")),
    7: (game_term("Wins with bull 7 to 9"), game_term("Loses to bull 7 to 9")),
    0: (game_term("Wins with bull 6 or less"), game_term("Loses to bull 6 or less")),
}

if TYPE_CHECKING:
    NiuniuCards = Shape
else:  # "B-1" cannot be the name of an attribute
    NiuniuCards = msgspec.defstruct(
        "NiuniuCards",
        [(pos.replace("-", "_"), Card | None, msgspec.field(default=None, name=pos)) for pos in POSITIONS],
        bases=(Shape,),
        module=__name__,
    )


class NiuniuHands(Shape, frozen=True):
    B: Code | None = None
    P1: Code | None = None
    P2: Code | None = None
    P3: Code | None = None


class NiuniuWinners(Shape, frozen=True):
    P1: Winner
    P2: Winner
    P3: Winner


class NiuniuResult(Shape, frozen=True, kw_only=True):
    cards: NiuniuCards | None = None
    hands: NiuniuHands | None = None
    winners: NiuniuWinners


def deal_order(first_card: str) -> list[str]:
    """Return all 21 positions in dealing order.

    The first card's rank chooses the hand that starts, counting around the table from the banker.
    """
    hands = list(HANDS.values())
    start = rank_number(first_card) - 1
    return ["F", *(hands[(start + n) % 4][n // 4] for n in range(20))]


def multiplier(code: int) -> int:
    """Return the factor by which a double bet wins or loses, given the winning hand's code."""
    return 1 if code <= 6 else 2 if code < NIUNIU else 3 if code == NIUNIU else 5


class Niuniu(CardGame[NiuniuResult]):
    name = "niuniu"
    label = game_term("Niuniu")
    decks = 1
    has_shoe = False
    result_type = NiuniuResult
    layout = {
        game_term("First card"): ("F",),
        game_term("Banker"): HANDS["B"],
        game_term("Seat 1"): HANDS["P1"],
        game_term("Seat 2"): HANDS["P2"],
        game_term("Seat 3"): HANDS["P3"],
    }
    hands = {hand: HANDS[hand] for hand in (*SEATS, "B")}
    always_face_up = frozenset({"F"})
    always_dealt = POSITIONS
    spots = {
        "p1_equal": Spot(game_term("Seat 1, equal"), pays("0.95"), main=True),
        "p1_double": Spot(game_term("Seat 1, double"), pays("0.95"), main=True),
        "b1_equal": Spot(game_term("Banker against seat 1, equal"), pays("0.95"), main=True),
        "b1_double": Spot(game_term("Banker against seat 1, double"), pays("0.95"), main=True),
        "p2_equal": Spot(game_term("Seat 2, equal"), pays("0.95"), main=True),
        "p2_double": Spot(game_term("Seat 2, double"), pays("0.95"), main=True),
        "b2_equal": Spot(game_term("Banker against seat 2, equal"), pays("0.95"), main=True),
        "b2_double": Spot(game_term("Banker against seat 2, double"), pays("0.95"), main=True),
        "p3_equal": Spot(game_term("Seat 3, equal"), pays("0.95"), main=True),
        "p3_double": Spot(game_term("Seat 3, double"), pays("0.95"), main=True),
        "b3_equal": Spot(game_term("Banker against seat 3, equal"), pays("0.95"), main=True),
        "b3_double": Spot(game_term("Banker against seat 3, double"), pays("0.95"), main=True),
    }

    def hold_multiple(self, spot: str, rules: Rules) -> int:
        if spot.endswith("_equal"):
            return 1
        return multiplier(NIUNIU if rules.special_hands is False else FIVE_SMALL)

    def top_odds(self, spot: str, rules: Rules) -> Fraction:
        return super().top_odds(spot, rules) * self.hold_multiple(spot, rules)

    def cards(self, result: NiuniuResult) -> dict[str, str]:
        return present(result.cards)

    def result_of(self, cards: Mapping[str, str], rules: Rules) -> NiuniuResult | None:
        whole = len({cards[pos] for pos in POSITIONS if pos in cards}) == len(POSITIONS)
        return _summarise(cards, bool(rules.special_hands)) if whole else None

    def misdeal(self, dealt: Sequence[Dealt]) -> Text | None:
        if not dealt:
            return None
        if dealt[0].pos != "F":
            return phrases.FIRST_CARD_LATE(pos=dealt[0].pos)
        order = deal_order(dealt[0].card)
        for n, (pos, _) in enumerate(dealt):
            if pos in order[:n]:
                return phrases.DEALT_TWICE(pos=pos)
            if pos not in order[n : n + 1]:
                return phrases.WRONG_ORDER(start=order[1], pos=pos, before=order[n - 1])
        return None

    def misdeal_around_gaps(
        self, dealt: Sequence[Dealt], gaps: Sequence[int], declared: Mapping[str, str]
    ) -> Text | None:
        """Check the order within each unbroken run. After a gap, a source may send the same cards again."""
        first, *later = [dealt[start:end] for start, end in pairwise([0, *gaps, len(dealt)])]
        if problem := self.misdeal(first):
            return problem
        seen: dict[str, str] = {}
        for pos, card in dealt:
            if seen.setdefault(pos, card) != card:
                return phrases.DEALT_TWICE(pos=pos)
        first_card = seen.get("F") or declared.get("F")
        # Four ranks in a row give all four orders.
        orders = map(deal_order, [first_card] if first_card else ["AS", "2S", "3S", "4S"])
        problems = [_out_of_turn(later, order) for order in orders]
        return problems[0] if all(problems) else None

    def undisputed(
        self, correction: NiuniuResult, seen: Mapping[str, str], rules: Rules
    ) -> Mapping[str, str]:
        cards = {**seen, **self.cards(correction)}
        misread = {
            pos
            for hand, code in present(correction.hands).items()
            if not any(
                code in possible_strengths(_cards_in_hand(cards, hand), special)
                for special in _special_hands_options(rules)
            )
            for pos in HANDS[hand]
        }
        return {pos: card for pos, card in seen.items() if pos not in misread}

    def assess(
        self, result: NiuniuResult, cards: Mapping[str, str], rules: Rules, *, complete: bool
    ) -> Verdict[NiuniuResult]:
        places: dict[str, str] = {}
        for pos, card in cards.items():
            if places.setdefault(card, pos) != pos:
                return Verdict(None, phrases.SAME_CARD(first=places[card], second=pos))
        verdicts = [_assess(result, cards, special) for special in _special_hands_options(rules)]
        return next((verdict for verdict in verdicts if verdict.problem is None), verdicts[0])

    def fates(self, outcome: NiuniuResult) -> Fates:
        codes = present(outcome.hands)
        fates: Fates = {}
        for seat, winner in present(outcome.winners).items():
            fates |= _seat_fates(seat, winner, codes.get(seat if winner == "P" else "B"))
        return fates

    def cases(self, spot: str, rules: Rules) -> Cases:
        if spot.endswith("_equal"):
            return {game_term("Wins with any hand"): WIN, game_term("Loses to any hand"): LOSE}
        codes = [code for code in DOUBLE_CASES if code <= NIUNIU or rules.special_hands is not False]
        wins = {DOUBLE_CASES[code][0]: _double_fate(code, won=True) for code in codes}
        return wins | {DOUBLE_CASES[code][1]: _double_fate(code, won=False) for code in reversed(codes)}

    def chances(self, rules: Rules) -> Chances:
        return _chances(bool(rules.special_hands))

    def describe(self, result: NiuniuResult) -> Text:
        won = [seat[1] for seat, winner in present(result.winners).items() if winner == "P"]
        if len(won) > 1:
            return phrases.SEATS_WIN(others=LIST.join(won[:-1]), last=won[-1])
        return phrases.ONE_SEAT_WINS(seat=won[0]) if won else phrases.NO_SEAT_WINS()

    def roads(self, outcomes: Sequence[tuple[int, NiuniuResult]], *, ask: bool) -> dict[str, object]:
        return {
            "rounds": [
                {"round": number, "hands": present(outcome.hands), "winners": present(outcome.winners)}
                for number, outcome in outcomes
            ]
        }

    def deal_shoe(self, rng: Random, rules: Rules) -> Iterator[Deal[NiuniuResult]]:
        for _ in range(ROUNDS_A_SITTING):
            deck = shuffled(self.decks, rng)
            dealt = [Dealt(*each) for each in zip(deal_order(deck[0]), deck, strict=False)]
            yield Deal(dealt, _summarise(dict(dealt), bool(rules.special_hands)))


def _out_of_turn(runs: Sequence[Sequence[Dealt]], order: list[str]) -> Text | None:
    for before, after in chain.from_iterable(map(pairwise, runs)):
        if order.index(after.pos) != order.index(before.pos) + 1:
            return phrases.OUT_OF_TURN(pos=after.pos, before=before.pos)
    return None


def _special_hands_options(rules: Rules) -> tuple[bool, ...]:
    return (False, True) if rules.special_hands is None else (rules.special_hands,)


def _cards_in_hand(cards: Mapping[str, str], hand: str) -> tuple[str, ...]:
    return tuple(cards[pos] for pos in HANDS[hand] if pos in cards)


def _result(cards: Mapping[str, str], codes: Mapping[str, int], winners: Mapping[str, str]) -> NiuniuResult:
    return msgspec.convert({"cards": cards or None, "hands": codes or None, "winners": winners}, NiuniuResult)


def _summarise(cards: Mapping[str, str], special_hands: bool) -> NiuniuResult:
    strengths = {hand: strength(_cards_in_hand(cards, hand), special_hands) for hand in HANDS}
    winners = {seat: "P" if strengths[seat] > strengths["B"] else "B" for seat in SEATS}
    return _result(cards, {hand: each.code for hand, each in strengths.items()}, winners)


def _assess(result: NiuniuResult, cards: Mapping[str, str], special_hands: bool) -> Verdict[NiuniuResult]:
    codes, winners = present(result.hands), present(result.winners)
    reaches = {hand: possible_strengths(_cards_in_hand(cards, hand), special_hands) for hand in HANDS}
    problem = _wrong_code(codes, reaches, special_hands) or _wrong_winner(winners, codes, reaches)
    if len(cards) == len(POSITIONS):
        return Verdict(_summarise(cards, special_hands), problem)
    if problem:
        return Verdict(None, problem)
    whole = {hand: min(reaches[hand]) for hand in HANDS if len(_cards_in_hand(cards, hand)) == 5}
    return Verdict(_result(cards, codes | whole, winners))


def _wrong_code(
    codes: Mapping[str, int], reaches: Mapping[str, Mapping[int, StrengthRange]], special_hands: bool
) -> Text | None:
    for hand, code in codes.items():
        if code > NIUNIU and not special_hands:
            return phrases.SPECIAL_HANDS_OFF(hand=hand, declared=code)
        if code not in reaches[hand]:
            return phrases.HAND_DIFFERS(hand=hand, declared=code, actual=EITHER.join(sorted(reaches[hand])))
    return None


def _wrong_winner(
    winners: Mapping[str, str], codes: Mapping[str, int], reaches: Mapping[str, Mapping[int, StrengthRange]]
) -> Text | None:
    for seat, winner in winners.items():
        won, lost = (seat, "B") if winner == "P" else ("B", seat)
        best = reaches[won][codes.get(won, max(reaches[won]))].strongest
        worst = reaches[lost][codes.get(lost, min(reaches[lost]))].weakest
        if best <= worst:
            hands = {"seat": seat, "declared": winner, "winner": lost, "loser": won}
            if worst.code > best.code:
                return phrases.BEATEN_ON_CODE(high=worst.code, low=best.code, **hands)
            return phrases.BEATEN_ON_CARDS(code=best.code, **hands)
    return None


def _seat_fates(seat: str, winner: str, winning_code: int | None) -> Fates:
    fates = {}
    for side in ("P", "B"):
        spot = f"{side.lower()}{seat[1]}"
        won = side == winner
        fates[f"{spot}_equal"] = wins_if(won)
        if winning_code is not None:
            fates[f"{spot}_double"] = _double_fate(winning_code, won=won)
    return fates


def _double_fate(winning_code: int, *, won: bool) -> Fate:
    times = multiplier(winning_code)
    return Fate("win", times) if won else Fate(None, -times)


@cache
def _chances(special_hands: bool) -> Chances:
    """Count the deals that end in each fate, by spot.

    Swapping two hands swaps the winner, so each side wins half of the deals with each winning code.
    """
    codes = count_winning_codes(special_hands)
    return count_fates(
        (_seat_fates(seat, winner, code), codes[code] // 2)
        for seat, winner, code in product(SEATS, "PB", codes)
    )

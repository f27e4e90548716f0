"""Dragon tiger: one card each, and the higher rank wins."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from random import Random
from typing import Literal

import msgspec

from common.phrases import Text, game_term
from rounds.games import phrases, roads
from rounds.games.base import Deal, Dealt, Rules, Spot, Verdict
from rounds.games.bet_fates import (
    LOSE,
    OTHERWISE,
    WIN,
    Cases,
    Chances,
    Fate,
    Fates,
    count_fates,
    pays,
    wins_if,
    wins_only_if,
)
from rounds.games.card_game import CardGame, Shape, present
from rounds.games.cards import DECK, Card, rank, rank_number, shuffled

Winner = Literal["D", "T", "TIE"]

SIDES = {"D": "dragon", "T": "tiger"}
#: The ranks (see `rank_number`) that win each bet on one side's card. A 7 loses them all.
CARD_BETS = {
    "big": {8, 9, 10, 11, 12, 13},
    "small": {1, 2, 3, 4, 5, 6},
    "odd": {1, 3, 5, 9, 11, 13},
    "even": {2, 4, 6, 8, 10, 12},
}
LOSE_HALF = Fate(None, Fraction(-1, 2))
#: The cut card is this many cards from the back of the shoe.
CUT = 208
DESCRIPTIONS = {
    "D": (phrases.DRAGON_WINS, phrases.DRAGON_WINS_AT),
    "T": (phrases.TIGER_WINS, phrases.TIGER_WINS_AT),
    "TIE": (phrases.TIE, phrases.TIE_AT),
}

DRAGON_WINS, TIGER_WINS, TIE = game_term("Dragon wins"), game_term("Tiger wins"), game_term("Tie")
CARD_BET_WINS = {
    "big": game_term("Its card is 8 to K"),
    "small": game_term("Its card is A to 6"),
    "odd": game_term("Its card is A, 3, 5, 9, J or K"),
    "even": game_term("Its card is 2, 4, 6, 8, 10 or Q"),
}
CASES: dict[str, Cases] = {
    "dragon": {DRAGON_WINS: WIN, TIE: LOSE_HALF, TIGER_WINS: LOSE},
    "tiger": {TIGER_WINS: WIN, TIE: LOSE_HALF, DRAGON_WINS: LOSE},
    "tie": wins_only_if(TIE),
    "suited_tie": wins_only_if(game_term("Both cards share a rank and a suit")),
    **{
        f"{side}_{bet}": {when: WIN, game_term("Its card is a 7"): LOSE, OTHERWISE: LOSE}
        for side, (bet, when) in product(SIDES.values(), CARD_BET_WINS.items())
    },
}


class DragonTigerCards(Shape, frozen=True):
    D: Card | None = None
    T: Card | None = None


class DragonTigerResult(Shape, frozen=True, kw_only=True):
    cards: DragonTigerCards | None = None
    winner: Winner


class DragonTiger(CardGame[DragonTigerResult]):
    name = "dragontiger"
    label = game_term("Dragon tiger")
    decks = 8
    result_type = DragonTigerResult
    layout = {game_term("Dragon"): ("D",), game_term("Tiger"): ("T",)}
    always_dealt = ("D", "T")
    spots = {
        "dragon": Spot(game_term("Dragon"), pays(1), main=True),
        "tiger": Spot(game_term("Tiger"), pays(1), main=True),
        "tie": Spot(game_term("Tie"), pays(11)),
        "suited_tie": Spot(game_term("Suited tie"), pays(50)),
        "dragon_big": Spot(game_term("Dragon big"), pays(1)),
        "dragon_small": Spot(game_term("Dragon small"), pays(1)),
        "dragon_odd": Spot(game_term("Dragon odd"), pays(1)),
        "dragon_even": Spot(game_term("Dragon even"), pays(1)),
        "tiger_big": Spot(game_term("Tiger big"), pays(1)),
        "tiger_small": Spot(game_term("Tiger small"), pays(1)),
        "tiger_odd": Spot(game_term("Tiger odd"), pays(1)),
        "tiger_even": Spot(game_term("Tiger even"), pays(1)),
    }

    def cards(self, result: DragonTigerResult) -> dict[str, str]:
        return present(result.cards)

    def result_of(self, cards: Mapping[str, str], rules: Rules) -> DragonTigerResult | None:
        return _summarise(cards["D"], cards["T"]) if "D" in cards and "T" in cards else None

    def assess(
        self, result: DragonTigerResult, cards: Mapping[str, str], rules: Rules, *, complete: bool
    ) -> Verdict[DragonTigerResult]:
        if actual := self.result_of(cards, rules):
            if actual.winner == result.winner:
                return Verdict(actual)
            ranks = {side: rank(cards[pos]) for pos, side in SIDES.items()}
            problem = phrases.WINNER_AGAINST_RANKS(declared=result.winner, actual=actual.winner, **ranks)
            return Verdict(actual, problem)
        possible = (_winner(cards.get("D", other), cards.get("T", other)) for other in DECK)
        if cards and result.winner not in possible:
            [(pos, card)] = cards.items()
            phrase = phrases.NOT_WITH_DRAGON if pos == "D" else phrases.NOT_WITH_TIGER
            return Verdict(None, phrase(declared=result.winner, rank=rank(card)))
        known = msgspec.convert(cards, DragonTigerCards) if cards else None
        return Verdict(DragonTigerResult(cards=known, winner=result.winner))

    def fates(self, outcome: DragonTigerResult) -> Fates:
        return _fates(outcome.winner, self.cards(outcome))

    def cases(self, spot: str, rules: Rules) -> Cases:
        return CASES[spot]

    def chances(self, rules: Rules) -> Chances:
        return _chances(self.decks_in_use(rules.decks))

    def describe(self, result: DragonTigerResult) -> Text:
        cards = self.cards(result)
        bare, with_ranks = DESCRIPTIONS[result.winner]
        if len(cards) < 2:
            return bare()
        first, second = ("T", "D") if result.winner == "T" else ("D", "T")
        return with_ranks(first=rank(cards[first]), second=rank(cards[second]))

    def roads(self, outcomes: Sequence[tuple[int, DragonTigerResult]], *, ask: bool) -> dict[str, object]:
        beads = [{"round": number, "winner": outcome.winner} for number, outcome in outcomes]
        return roads.draw(beads, sides=("D", "T"), tie="TIE", ask=ask)

    def deal_shoe(self, rng: Random, rules: Rules) -> Iterator[Deal[DragonTigerResult]]:
        shoe = shuffled(self.decks, rng)
        while len(shoe) > CUT:
            shoe.pop()  # the burn card
            dragon = shoe.pop()
            tiger = shoe.pop()
            yield Deal([Dealt("D", dragon), Dealt("T", tiger)], _summarise(dragon, tiger))


def _winner(dragon: str, tiger: str) -> Winner:
    lead = rank_number(dragon) - rank_number(tiger)
    return "TIE" if lead == 0 else "D" if lead > 0 else "T"


def _summarise(dragon: str, tiger: str) -> DragonTigerResult:
    return DragonTigerResult(cards=DragonTigerCards(dragon, tiger), winner=_winner(dragon, tiger))


def _fates(winner: Winner, cards: Mapping[str, str]) -> Fates:
    fates = {"tie": wins_if(winner == "TIE")}
    for pos, side in SIDES.items():
        fates[side] = LOSE_HALF if winner == "TIE" else wins_if(winner == pos)
        if pos in cards:
            fates |= {
                f"{side}_{bet}": wins_if(rank_number(cards[pos]) in wins) for bet, wins in CARD_BETS.items()
            }
    if len(cards) == 2:
        fates["suited_tie"] = wins_if(cards["D"] == cards["T"])
    return fates


@cache
def _chances(decks: int) -> Chances:
    return count_fates(
        (_fates(_winner(dragon, tiger), {"D": dragon, "T": tiger}), decks * (decks - (dragon == tiger)))
        for dragon, tiger in product(DECK, DECK)
    )

"""Baccarat: its result, its checks and its bets."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from random import Random
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from common.phrases import CLAUSES, EITHER, LIST, Text, game_term
from rounds.games import baccarat_tableau as tableau
from rounds.games import phrases, roads
from rounds.games.base import Deal, Dealt, Rules, Spot, Verdict
from rounds.games.bet_fates import (
    LOSE,
    OTHERWISE,
    PUSH,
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
from rounds.games.cards import DECK, Card, rank, shuffled

Total = Annotated[int, msgspec.Meta(ge=0, le=9)]
Winner = Literal["P", "B", "T"]

#: The cut card is this many cards from the back of the shoe.
CUT = 16
#: Odds by the margin of a win with no natural.
BONUS_MARGINS = {9: 30, 8: 10, 7: 6, 6: 4, 5: 2, 4: 1}
BONUS = {f"by_{margin}": Fraction(odds) for margin, odds in BONUS_MARGINS.items()} | {"natural": Fraction(1)}

PLAYER_WINS, BANKER_WINS, TIE = game_term("Player wins"), game_term("Banker wins"), game_term("Tie")
BONUS_CASES = {
    game_term("Wins by 9 points, with no natural"): Fate("by_9"),
    game_term("Wins by 8 points, with no natural"): Fate("by_8"),
    game_term("Wins by 7 points, with no natural"): Fate("by_7"),
    game_term("Wins by 6 points, with no natural"): Fate("by_6"),
    game_term("Wins by 5 points, with no natural"): Fate("by_5"),
    game_term("Wins by 4 points, with no natural"): Fate("by_4"),
    game_term("Wins with a natural"): Fate("natural"),
    game_term("Ties with a natural"): PUSH,
    OTHERWISE: LOSE,
}
CASES: dict[str, Cases] = {
    "player": {PLAYER_WINS: WIN, TIE: PUSH, BANKER_WINS: LOSE},
    "banker": {BANKER_WINS: WIN, TIE: PUSH, PLAYER_WINS: LOSE},
    "banker_no_commission": {
        game_term("Banker wins, except with 6"): WIN,
        game_term("Banker wins with 6"): Fate("with_six"),
        TIE: PUSH,
        PLAYER_WINS: LOSE,
    },
    "tie": wins_only_if(TIE),
    "player_pair": wins_only_if(game_term("Player's first two cards share a rank")),
    "banker_pair": wins_only_if(game_term("Banker's first two cards share a rank")),
    "either_pair": wins_only_if(game_term("Either side's first two cards share a rank")),
    "perfect_pair": wins_only_if(game_term("Either side's first two cards share a rank and a suit")),
    "big": wins_only_if(game_term("5 or 6 cards are dealt")),
    "small": wins_only_if(game_term("4 cards are dealt")),
    "lucky_six": {
        game_term("Banker wins with 6 on two cards"): Fate("two_cards"),
        game_term("Banker wins with 6 on three cards"): Fate("three_cards"),
        OTHERWISE: LOSE,
    },
    "player_bonus": BONUS_CASES,
    "banker_bonus": BONUS_CASES,
}


class BaccaratCards(Shape, frozen=True):
    P1: Card | None = None
    B1: Card | None = None
    P2: Card | None = None
    B2: Card | None = None
    P3: Card | None = None
    B3: Card | None = None


class BaccaratResult(Shape, frozen=True, kw_only=True, rename="camel"):
    cards: BaccaratCards | None = None
    player: Total
    banker: Total
    winner: Winner
    player_pair: bool
    banker_pair: bool
    card_count: Annotated[int, msgspec.Meta(ge=4, le=6)] | None = None


class Baccarat(CardGame[BaccaratResult]):
    name = "baccarat"
    label = game_term("Baccarat")
    decks = 8
    result_type = BaccaratResult
    layout = {game_term("Player"): ("P1", "P2", "P3"), game_term("Banker"): ("B1", "B2", "B3")}
    always_dealt = tableau.OPENING
    spots = {
        "player": Spot(game_term("Player"), pays(1), main=True),
        "banker": Spot(game_term("Banker"), pays("0.95"), main=True),
        "banker_no_commission": Spot(
            game_term("Banker, no commission"), pays(1) | {"with_six": Fraction(1, 2)}
        ),
        "tie": Spot(game_term("Tie"), pays(8)),
        "player_pair": Spot(game_term("Player pair"), pays(11)),
        "banker_pair": Spot(game_term("Banker pair"), pays(11)),
        "either_pair": Spot(game_term("Either pair"), pays(5)),
        "perfect_pair": Spot(game_term("Perfect pair"), pays(25)),
        "big": Spot(game_term("Big"), pays("0.54")),
        "small": Spot(game_term("Small"), pays("1.5")),
        "lucky_six": Spot(game_term("Lucky six"), {"two_cards": Fraction(12), "three_cards": Fraction(20)}),
        "player_bonus": Spot(game_term("Player bonus"), BONUS),
        "banker_bonus": Spot(game_term("Banker bonus"), BONUS),
    }

    def cards(self, result: BaccaratResult) -> dict[str, str]:
        return present(result.cards)

    def result_of(self, cards: Mapping[str, str], rules: Rules) -> BaccaratResult | None:
        return None if tableau.drawing_error(cards, complete=True) else _summarise(cards)

    def assess(
        self, result: BaccaratResult, cards: Mapping[str, str], rules: Rules, *, complete: bool
    ) -> Verdict[BaccaratResult]:
        if problem := tableau.drawing_error(cards, complete=complete):
            return Verdict(None, problem)
        declared = replace(result, cards=msgspec.convert(cards, BaccaratCards) if cards else None)
        actual = self.result_of(cards, rules)
        if actual is None:
            problem = _impossibility(result, cards)
            return Verdict(None if problem else declared, problem)
        if result.card_count is not None:
            actual = replace(actual, card_count=len(cards))
        declared_fields = present(declared)
        differences = [
            phrases.FIELD_DIFFERS(
                field=field, declared=json.dumps(declared_fields[field]), actual=json.dumps(truth)
            )
            for field, truth in present(actual).items()
            if declared_fields[field] != truth
        ]
        return Verdict(actual, CLAUSES.join(differences) if differences else None)

    def fates(self, outcome: BaccaratResult) -> Fates:
        cards = self.cards(outcome)
        count = len(cards) if self.has_all_cards(outcome) else outcome.card_count
        perfect = None
        if all(pos in cards for pos in tableau.OPENING):
            perfect = cards["P1"] == cards["P2"] or cards["B1"] == cards["B2"]
        return {
            **_ending_fates(outcome.player, outcome.banker, count),
            **_pair_fates(outcome.player_pair, outcome.banker_pair, perfect),
        }

    def cases(self, spot: str, rules: Rules) -> Cases:
        return CASES[spot]

    def chances(self, rules: Rules) -> Chances:
        return _chances(self.decks_in_use(rules.decks))

    def describe(self, result: BaccaratResult) -> Text:
        if result.winner == "B":
            return phrases.BANKER_WINS(banker=result.banker, player=result.player)
        if result.winner == "P":
            return phrases.PLAYER_WINS(player=result.player, banker=result.banker)
        return phrases.TIE_AT(first=result.player, second=result.banker)

    def roads(self, outcomes: Sequence[tuple[int, BaccaratResult]], *, ask: bool) -> dict[str, object]:
        shown = ("winner", "player", "banker", "player_pair", "banker_pair")
        beads = [{"round": n, **{name: getattr(outcome, name) for name in shown}} for n, outcome in outcomes]
        return roads.draw(beads, sides=("B", "P"), tie="T", ask=ask)

    def deal_shoe(self, rng: Random, rules: Rules) -> Iterator[Deal[BaccaratResult]]:
        shoe = shuffled(self.decks, rng)
        burn = tableau.value(shoe.pop()) or 10
        del shoe[-burn:]
        while len(shoe) > CUT:
            cards: dict[str, str] = {}
            while pos := tableau.next_position(cards):
                cards[pos] = shoe.pop()
            yield Deal([Dealt(*each) for each in cards.items()], _summarise(cards))


def _winner(player: int, banker: int) -> Winner:
    return "T" if player == banker else "P" if player > banker else "B"


def _summarise(cards: Mapping[str, str]) -> BaccaratResult:
    player, banker = tableau.total(cards, "P1", "P2", "P3"), tableau.total(cards, "B1", "B2", "B3")
    return BaccaratResult(
        cards=msgspec.convert(cards, BaccaratCards),
        player=player,
        banker=banker,
        winner=_winner(player, banker),
        player_pair=rank(cards["P1"]) == rank(cards["P2"]),
        banker_pair=rank(cards["B1"]) == rank(cards["B2"]),
    )


def _impossibility(result: BaccaratResult, cards: Mapping[str, str]) -> Text | None:
    """Return why no legal deal with these cards can have this summary, or None if one can."""
    totals = {"player": result.player, "banker": result.banker}
    if result.winner != (winner := _winner(result.player, result.banker)):
        return phrases.WINNER_AGAINST_TOTALS(declared=result.winner, actual=winner, **totals)
    pairs = (("playerPair", "P", result.player_pair), ("bankerPair", "B", result.banker_pair))
    for field, side, pair in pairs:
        if not tableau.opening_totals(cards, side, pair=pair):
            claims = {"declared": json.dumps(pair), "actual": json.dumps(not pair)}
            return phrases.PAIR_DIFFERS(field=field, first=f"{side}1", second=f"{side}2", **claims)

    endings = tableau.possible_endings(cards, player_pair=result.player_pair, banker_pair=result.banker_pair)
    counts = sorted(count for *ended, count in endings if ended == [result.player, result.banker])
    given = [f"{pos} {card}" for pos, card in cards.items()] + [field for field, _, pair in pairs if pair]
    if not counts:
        return phrases.NO_DEAL_WITH(given=LIST.join(given), **totals) if given else phrases.NO_DEAL(**totals)
    if result.card_count not in (None, *counts):
        values = {"declared": result.card_count, "actual": EITHER.join(counts), **totals}
        if given:
            return phrases.WRONG_COUNT_WITH(given=LIST.join(given), **values)
        return phrases.WRONG_COUNT(**values)
    return None


def _ending_fates(player: int, banker: int, card_count: int | None) -> Fates:
    tie = player == banker
    banker_six = banker == 6 and banker > player
    on_banker = PUSH if tie else wins_if(banker > player)
    fates = {
        "player": PUSH if tie else wins_if(player > banker),
        "banker": on_banker,
        "banker_no_commission": Fate("with_six") if banker_six else on_banker,
        "tie": wins_if(tie),
    }
    if card_count is None:
        return fates
    natural = card_count == 4 and max(player, banker) >= 8
    return fates | {
        "big": wins_if(card_count > 4),
        "small": wins_if(card_count == 4),
        # A player who ends below 6 has drawn, so the banker's third card can only be the sixth.
        "lucky_six": Fate("three_cards" if card_count == 6 else "two_cards") if banker_six else LOSE,
        "player_bonus": _bonus(player - banker, natural),
        "banker_bonus": _bonus(banker - player, natural),
    }


def _bonus(margin: int, natural: bool) -> Fate:
    if natural and margin >= 0:
        return Fate("natural") if margin else PUSH
    return Fate(f"by_{margin}") if margin in BONUS_MARGINS else LOSE


def _pair_fates(player: bool, banker: bool, perfect: bool | None) -> Fates:
    fates = {
        "player_pair": wins_if(player),
        "banker_pair": wins_if(banker),
        "either_pair": wins_if(player or banker),
    }
    return fates if perfect is None else fates | {"perfect_pair": wins_if(perfect)}


def _count_pairs(decks: int) -> Counter[tuple[bool, bool, bool]]:
    """Count the deals by (player pair, banker pair, perfect pair).

    All ranks and suits are equivalent here, so one first card and three kinds of second card cover all cases.
    """
    p1 = "AS"
    seconds = {"AS": decks - 1, "AH": 3 * decks, "2S": 48 * decks}
    counts: Counter[tuple[bool, bool, bool]] = Counter()
    for p2, b1, b2 in product(seconds, DECK, DECK):
        ways = seconds[p2] * (decks - (p1, p2).count(b1)) * (decks - (p1, p2, b1).count(b2))
        counts[rank(p1) == rank(p2), rank(b1) == rank(b2), p1 == p2 or b1 == b2] += ways
    return counts


@cache
def _chances(decks: int) -> Chances:
    return {
        **count_fates(
            (_ending_fates(*ending), ways) for ending, ways in tableau.count_endings(decks).items()
        ),
        **count_fates((_pair_fates(*pairs), ways) for pairs, ways in _count_pairs(decks).items()),
    }

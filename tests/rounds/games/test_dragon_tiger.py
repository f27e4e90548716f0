from fractions import Fraction
from itertools import product

import msgspec
import pytest

from rounds.games import GAMES
from rounds.games.base import Dealt, Rules
from rounds.games.cards import RANKS

GAME, RULES = GAMES["dragontiger"], Rules()


def judge(raw, *, complete=False, **more):
    return GAME.judge(GAME.read(raw, complete=complete), complete=complete, rules=RULES, **more)


def settled(verdict):
    return {spot for spot, returned in GAME.returns(verdict.outcome, RULES).items() if returned is not None}


def test_the_protocols_example_is_a_dragon_win():
    example = {"cards": {"D": "KH", "T": "9S"}, "winner": "D"}
    verdict = judge(example, complete=True)
    assert (msgspec.to_builtins(verdict.outcome), verdict.problem) == (example, None)
    assert GAME.describe(verdict.outcome) == "Dragon wins, K to 9"


def test_the_higher_rank_wins_with_ace_low_and_suits_equal():
    for (d, dragon), (t, tiger) in product(enumerate([*"A23456789", "10", *"JQK"]), repeat=2):
        result = GAME.result_of({"D": f"{dragon}S", "T": f"{tiger}D"}, RULES)
        assert result.winner == ("TIE" if d == t else "D" if d > t else "T")


@pytest.mark.parametrize(
    ("dragon", "tiger", "paid"),
    [
        ("8S", "AH", {"dragon": 2, "dragon_big": 2, "dragon_even": 2, "tiger_small": 2, "tiger_odd": 2}),
        ("7S", "KH", {"tiger": 2, "tiger_big": 2, "tiger_odd": 2}),
        ("7S", "7H", {"dragon": "1/2", "tiger": "1/2", "tie": 12}),
        ("7S", "7S", {"dragon": "1/2", "tiger": "1/2", "tie": 12, "suited_tie": 51}),
    ],
)
def test_what_each_spot_returns(dragon, tiger, paid):
    returns = GAME.returns(GAME.result_of({"D": dragon, "T": tiger}, RULES), RULES)
    assert returns == {spot: Fraction(paid.get(spot, 0)) for spot in GAME.spots}


@pytest.mark.parametrize("winner", ["D", "T", "TIE"])
def test_bets_on_unknown_cards_are_refunded_whoever_won(winner):
    assert settled(judge({"winner": winner})) == {"dragon", "tiger", "tie"}
    on_dragon = {"dragon_big", "dragon_small", "dragon_odd", "dragon_even"}
    assert (
        settled(judge({"winner": winner}, dealt=[Dealt("D", "9S")])) == {"dragon", "tiger", "tie"} | on_dragon
    )


def test_one_card_rules_out_only_a_winning_ace_and_a_losing_king():
    impossible = {
        (rank, winner)
        for rank, winner in product(RANKS, ["D", "T", "TIE"])
        if judge({"winner": winner, "cards": {"D": f"{rank}S"}}).problem
    }
    assert impossible == {("A", "D"), ("K", "T")}


def test_an_incomplete_correction_keeps_only_card_events_that_agree_with_it():
    dealt = [Dealt("D", "KH"), Dealt("T", "9S")]
    mended = judge({"winner": "T", "cards": {"D": "2H"}}, dealt=dealt, correction=True)
    assert GAME.cards(mended.outcome) == {"D": "2H", "T": "9S"}
    assert GAME.cards(judge({"winner": "T"}, dealt=dealt, correction=True).outcome) == {}

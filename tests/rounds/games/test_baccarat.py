from fractions import Fraction
from itertools import product

import msgspec
import pytest

from common.parsing import BadShape
from rounds.games import GAMES
from rounds.games.base import Dealt, Rules

GAME, RULES = GAMES["baccarat"], Rules()
CARD = ["KS", "AS", *(f"{n}S" for n in range(2, 10))]  # by value
EXAMPLE = {
    "cards": {"P1": "2C", "B1": "4H", "P2": "3D", "B2": "2S", "P3": "10S"},
    "player": 5,
    "banker": 6,
    "winner": "B",
    "playerPair": False,
    "bankerPair": False,
}
# The printed tableau: a row for each banker total, a column for each value of the player's third card.
TABLEAU = ["DDDDDDDDDD"] * 3 + ["DDDDDDDDSD", "SSDDDDDDSS", "SSSSDDDDSS", "SSSSSSDDSS", "SSSSSSSSSS"]


def cards(player, banker):
    hands = {"P": player.split(), "B": banker.split()}
    return {f"{side}{n}": card for side, hand in hands.items() for n, card in enumerate(hand, 1)}


def summary(player, banker, **more):
    winner = "T" if player == banker else "P" if player > banker else "B"
    return {
        "player": player,
        "banker": banker,
        "winner": winner,
        "playerPair": False,
        "bankerPair": False,
    } | more


def judge(raw, *, complete=False, **more):
    return GAME.judge(GAME.read(raw, complete=complete), complete=complete, rules=RULES, **more)


def refunded(verdict):
    return {spot for spot, returned in GAME.returns(verdict.outcome, RULES).items() if returned is None}


def legal_thirds(player, banker):
    if player >= 8 or banker >= 8:
        return {(None, None)}
    draws = {None: banker <= 5} if player >= 6 else {p3: TABLEAU[banker][p3] == "D" for p3 in range(10)}
    return {(p3, b3) for p3, draw in draws.items() for b3 in (range(10) if draw else [None])}


def test_the_protocols_example_is_a_banker_six():
    verdict = judge(EXAMPLE, complete=True)
    assert verdict.problem is None
    assert msgspec.to_builtins(verdict.outcome) == EXAMPLE
    assert GAME.describe(verdict.outcome) == "Banker wins, 6 to 5"


def test_exactly_the_deals_of_the_tableau_are_legal():
    for player, banker in product(range(10), repeat=2):
        legal = legal_thirds(player, banker)
        for p3, b3 in product([None, *range(10)], repeat=2):
            thirds = {pos: CARD[n] for pos, n in (("P3", p3), ("B3", b3)) if n is not None}
            deal = cards(f"QH {CARD[player]}", f"QH {CARD[banker]}") | thirds
            assert (GAME.result_of(deal, RULES) is not None) == ((p3, b3) in legal), deal


def test_exactly_the_summaries_that_a_legal_deal_has_are_consistent():
    possible = {
        ((player + (p3 or 0)) % 10, (banker + (b3 or 0)) % 10, 4 + (p3 is not None) + (b3 is not None))
        for player, banker in product(range(10), repeat=2)
        for p3, b3 in legal_thirds(player, banker)
    }
    for player, banker, count in product(range(10), range(10), (4, 5, 6)):
        verdict = judge(summary(player, banker, cardCount=count))
        assert (verdict.problem is None) == ((player, banker, count) in possible)


@pytest.mark.parametrize(
    ("player", "banker", "problem"),
    [
        ("2C 3D 4S", "2H 3H", "banker has 5 and player drew a 4, so banker must draw"),
        ("2C 3D 8S", "2H AH 5C", "banker has 3 and player drew an 8, so banker must stand"),
        ("2C 4D", "2H 3H", "banker has 5 and player stood, so banker must draw"),
        ("2C 3D", "3H 4H", "player has 5, so player must draw"),
        ("2C 4D AS", "3H 4H", "player has 6, so player must stand"),
        ("2C 3D AS", "5H 4H", "banker has a natural 9, so neither side may draw"),
    ],
)
def test_a_breach_of_the_tableau_says_who_had_to_do_what(player, banker, problem):
    verdict = judge(EXAMPLE | {"cards": cards(player, banker)}, complete=True)
    assert (verdict.outcome, verdict.problem) == (None, problem)


def test_a_wrong_summary_names_each_field():
    verdict = judge(EXAMPLE | {"winner": "P", "bankerPair": True, "cardCount": 6}, complete=True)
    assert verdict.problem == (
        'winner is "P" but the cards make it "B"; bankerPair is true but the cards make it false; '
        "cardCount is 6 but the cards make it 5"
    )
    assert msgspec.to_builtins(verdict.outcome) == EXAMPLE | {"cardCount": 5}


@pytest.mark.parametrize(
    ("raw", "problem"),
    [
        (summary(5, 6, winner="P"), 'winner is "P" but player 5 and banker 6 make it "B"'),
        (
            summary(5, 6, cardCount=4),
            "cardCount is 4 but a deal that ends on player 5 and banker 6 has 5 or 6",
        ),
        (summary(9, 6, cardCount=4, playerPair=True), "cardCount is 4 but a deal with playerPair"),
        (summary(8, 6, cards=cards("4S 4H", "")), "playerPair is false but P1 and P2 make it true"),
        (summary(7, 6, cards=cards("5S 4H", "")), "no legal deal with P1 5S, P2 4H ends on player 7"),
        (summary(8, 6, cardCount=4, cards={"B3": "KS"}), "cardCount is 4 but a deal with B3 KS"),
    ],
)
def test_an_incomplete_result_must_be_able_to_be_true(raw, problem):
    verdict = judge(raw)
    assert verdict.outcome is None
    assert verdict.problem.startswith(problem)


@pytest.mark.parametrize(
    ("field", "value"), [("player", True), ("banker", 10), ("winner", None), ("playerPair", 0)]
)
def test_summary_fields_are_strictly_typed(field, value):
    with pytest.raises(BadShape) as error:
        GAME.read(EXAMPLE | {field: value}, complete=True)
    assert error.value.path == field


def test_spots_that_lack_their_facts_are_refunded_whoever_won():
    need_count = {"big", "small", "lucky_six", "player_bonus", "banker_bonus"}
    for player, banker in product(range(10), repeat=2):
        assert refunded(judge(summary(player, banker))) == need_count | {"perfect_pair"}
    assert refunded(judge(summary(5, 6, cardCount=5))) == {"perfect_pair"}
    assert refunded(judge(summary(5, 6, cards=cards("2C 3D", "4H 2S")))) == need_count


def test_a_later_card_event_replaces_the_earlier():
    dealt = [Dealt("P1", "9C"), *(Dealt(*each) for each in EXAMPLE["cards"].items())]
    assert judge(EXAMPLE, complete=True, dealt=dealt).problem is None


def test_a_complete_result_may_not_leave_out_a_card_that_was_dealt():
    verdict = judge(EXAMPLE, complete=True, dealt=[Dealt("B3", "KS")])
    assert verdict.outcome is None
    assert "B3" in verdict.problem


@pytest.mark.parametrize(
    ("player", "banker", "paid"),
    [
        (
            "2C 3D 10S",
            "4H 2S",
            {"banker": "1.95", "banker_no_commission": "1.5", "big": "1.54", "lucky_six": 13},
        ),
        (
            "10C KD 2S",
            "AH 2S 3C",
            {
                "banker": "1.95",
                "banker_no_commission": "1.5",
                "big": "1.54",
                "lucky_six": 21,
                "banker_bonus": 2,
            },
        ),
        ("KC QD 9S", "JH 10S KC", {"player": 2, "big": "1.54", "player_bonus": 31}),
        ("KC 9D", "JH 10S", {"player": 2, "small": "2.5", "player_bonus": 2}),
        (
            "4C 4C",
            "9H 9S",
            dict.fromkeys(["player", "banker", "banker_no_commission", "player_bonus", "banker_bonus"], 1)
            | {"tie": 9, "player_pair": 12, "banker_pair": 12, "either_pair": 6, "perfect_pair": 26}
            | {"small": "2.5"},
        ),
        ("KC 7D", "3H 4S", {"player": 1, "banker": 1, "banker_no_commission": 1, "tie": 9, "small": "2.5"}),
    ],
)
def test_what_each_spot_returns(player, banker, paid):
    returns = GAME.returns(GAME.result_of(cards(player, banker), RULES), RULES)
    assert returns == {spot: Fraction(paid.get(spot, 0)) for spot in GAME.spots}

from fractions import Fraction
from itertools import combinations, combinations_with_replacement

import msgspec
import pytest

from common.parsing import BadShape
from rounds.games import GAMES
from rounds.games.base import Dealt, Rules
from rounds.games.cards import RANKS
from rounds.games.niuniu import deal_order
from rounds.games.niuniu_hands import strength

GAME, RULES, SPECIAL = GAMES["niuniu"], Rules(), Rules(special_hands=True)


def hand(name, cards):
    return {f"{name}-{n}": card for n, card in enumerate(cards.split(), 1)}


CARDS = {
    "F": "7H",
    **hand("B", "KS QD 10C 3S 5H"),
    **hand("P1", "4C 6D JS 9C KH"),
    **hand("P2", "2D 8S QC AH 2C"),
    **hand("P3", "7D 3H KD 5C 5D"),
}
WINNERS = {"P1": "P", "P2": "B", "P3": "P"}
EXAMPLE = {"cards": CARDS, "hands": {"B": 8, "P1": 9, "P2": 3, "P3": 10}, "winners": WINNERS}
DEALT = [Dealt(pos, CARDS[pos]) for pos in deal_order("7H")]


def judge(raw, *, complete=False, rules=RULES, **more):
    return GAME.judge(GAME.read(raw, complete=complete), complete=complete, rules=rules, **more)


def refunded(verdict):
    return {spot for spot, returned in GAME.returns(verdict.outcome, RULES).items() if returned is None}


def test_the_protocols_example_holds_with_or_without_its_hands():
    for raw in (EXAMPLE, EXAMPLE | {"hands": None}):
        verdict = judge(raw, complete=True, dealt=DEALT)
        assert (msgspec.to_builtins(verdict.outcome), verdict.problem) == (EXAMPLE, None)
    assert GAME.describe(verdict.outcome) == "Seats 1 and 3 beat the banker"


def test_every_hand_has_the_code_of_the_rule_book():
    for ranks in combinations_with_replacement(RANKS, 5):
        if len(set(ranks)) == 1:
            continue
        points = [1 if rank == "A" else 10 if rank in "JQK" else int(rank) for rank in ranks]
        pairs = [sum(two) for two in combinations(points, 2) if (sum(points) - sum(two)) % 10 == 0]
        plain = (pairs[0] % 10 or 10) if pairs else 0
        fits = {
            13: max(points) < 5 and sum(points) <= 10,
            12: any(ranks.count(rank) == 4 for rank in ranks),
            11: set(ranks) <= set("JQK"),
            plain: True,
        }
        cards = [rank + suit for rank, suit in zip(ranks, "SHDCS", strict=True)]
        assert strength(cards, False).code == plain
        assert strength(cards, True).code == max(code for code, fit in fits.items() if fit)


def test_hands_rank_by_code_then_highest_card_then_its_suit():
    rising = [
        "AS AH 2S 4S QS",
        *(f"AS AH 2S 4S K{suit}" for suit in "DCHS"),
        "5S 5H 10S 10H AS",
        "KS KH QS QH 10S",
        "JS JH JD QD QC",
        "2S 2H 2D 2C KS",
        "3S 3H 3D 3C AS",
        "AS AH AD AC 2S",
    ]
    strengths = [strength(cards.split(), True) for cards in rising]
    assert strengths == sorted(set(strengths))


@pytest.mark.parametrize(
    ("ranks", "turns"),
    [("A 5 9 K", "B P1 P2 P3"), ("2 6 10", "P1 P2 P3 B"), ("3 7 J", "P2 P3 B P1"), ("4 8 Q", "P3 B P1 P2")],
)
def test_the_first_card_says_where_the_deal_starts(ranks, turns):
    for rank in ranks.split():
        assert deal_order(f"{rank}C") == [
            "F",
            *(f"{name}-{n}" for n in range(1, 6) for name in turns.split()),
        ]


@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize(
    ("dealt", "problem"),
    [
        (DEALT[1:], "F must be dealt first, but P2-1 came before it"),
        ([DEALT[0], DEALT[2], DEALT[1]], "F starts the deal at P2-1, so P3-1 was dealt out of turn after F"),
        ([*DEALT[:3], DEALT[2]], "P3-1 was dealt twice"),
        ([*DEALT, DEALT[0]], "F was dealt twice"),
    ],
)
def test_card_events_out_of_order_spoil_a_first_result_but_not_a_correction(dealt, problem, complete):
    verdict = judge(EXAMPLE, complete=complete, dealt=dealt)
    assert (verdict.outcome, verdict.problem) == (None, problem)
    assert judge(EXAMPLE, complete=complete, dealt=dealt, correction=True).problem is None


def test_a_card_cannot_come_twice_from_one_deck():
    verdict = judge(EXAMPLE | {"cards": CARDS | {"F": "KS"}}, complete=True)
    assert (verdict.outcome, verdict.problem) == (
        None,
        "F and B-1 are the same card, but a round has one deck",
    )


def test_every_seat_needs_a_winner():
    with pytest.raises(BadShape) as error:
        GAME.read({"winners": {"P1": "P", "P2": "B"}}, complete=False)
    assert error.value.path == "winners.P3"


def test_special_hands_count_only_where_they_are_on_and_an_unbound_table_takes_either():
    cards = CARDS | hand("P2", "2D 2S 2H 2C AH")
    plain = {"cards": cards, "hands": EXAMPLE["hands"] | {"P2": 0}, "winners": WINNERS}
    bomb = {"cards": cards, "hands": EXAMPLE["hands"] | {"P2": 13}, "winners": WINNERS | {"P2": "P"}}
    for raw, special_hands in ((plain, False), (bomb, True)):
        for setting in (special_hands, None):
            verdict = judge(raw, complete=True, rules=Rules(setting))
            assert (msgspec.to_builtins(verdict.outcome), verdict.problem) == (raw, None)
    assert judge(bomb, complete=True).problem == "hands.P2 is 13 but special hands are off at this table"
    assert judge(plain, complete=True, rules=SPECIAL).problem == "hands.P2 is 0 but its cards make it 13"


@pytest.mark.parametrize(
    ("known", "problem"),
    [
        ({"hands": {"B": 8, "P1": 7}}, 'winners.P1 is "P" but B beats P1, 8 to 7'),
        ({"hands": {"P2": 11}}, "hands.P2 is 11 but special hands are off at this table"),
        (
            {"hands": {"B": 10}, "cards": {"B-1": "KS"}},
            'winners.P1 is "P" but B beats P1, on cards, at 10 each',
        ),
        ({"hands": {"B": 9}, "cards": hand("B", "KS QD 10C 3S 5H")}, "hands.B is 9 but its cards make it 8"),
        ({"hands": {"B": 9}, "cards": hand("B", "AS AD AC AH")}, "hands.B is 9 but its cards make it 0 or 2"),
    ],
)
def test_an_incomplete_result_must_be_able_to_be_true(known, problem):
    verdict = judge({"winners": WINNERS} | known)
    assert (verdict.outcome, verdict.problem) == (None, problem)


def test_equal_codes_can_go_either_way_when_the_cards_are_unknown():
    assert judge({"winners": WINNERS, "hands": dict.fromkeys(["B", "P1", "P2", "P3"], 7)}).problem is None


def test_without_the_winning_code_both_sides_of_a_seat_are_refunded():
    def doubles(seats):
        return {f"{side}{seat}_double" for side in "pb" for seat in seats}

    assert refunded(judge({"winners": WINNERS})) == doubles("123")
    assert refunded(judge({"winners": WINNERS, "hands": {"B": 8}})) == doubles("13")
    assert refunded(judge({"winners": WINNERS, "hands": {"P1": 9, "P2": 3}})) == doubles("23")
    assert refunded(judge({"winners": WINNERS}, dealt=DEALT[:-1])) == doubles("1")


def test_a_correction_that_names_one_misread_hand_keeps_the_others():
    verdict = judge({"winners": WINNERS | {"P1": "B"}, "hands": {"P1": 2}}, dealt=DEALT, correction=True)
    assert msgspec.to_builtins(verdict.outcome.hands) == EXAMPLE["hands"] | {"P1": 2}
    assert not any(pos.startswith("P1") for pos in GAME.cards(verdict.outcome))


@pytest.mark.parametrize(("code", "times"), list(enumerate([1] * 7 + [2] * 3 + [3] + [5] * 3)))
def test_a_double_bet_wins_or_loses_the_winning_hands_multiple(code, times):
    for rules, held in [(SPECIAL, 5), (RULES, 3)][: 2 if code <= 10 else 1]:
        outcome = judge({"winners": dict.fromkeys(WINNERS, "P"), "hands": {"P1": code}}, rules=rules).outcome
        returns = GAME.returns(outcome, rules)
        assert GAME.hold_multiple("p1_double", rules) == held
        assert (returns["p1_double"], returns["b1_double"]) == (held + Fraction("0.95") * times, held - times)
        assert (returns["p1_equal"], returns["b1_equal"]) == (Fraction("1.95"), 0)

from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import msgspec
import pytest

from rounds.games import blackjack
from rounds.games.blackjack import BlackjackRules, Hand
from rounds.games.cards import DECK


def settle(cards, dealer, *, first_hand=True, rules=None, **flags):
    rules = BlackjackRules(**rules or {})
    hand = Hand(tuple(cards.split()), **flags)
    settled = blackjack.settle(
        hand, blackjack.dealer_hand(dealer.split(), rules), rules, first_hand=first_hand
    )
    return settled.result, settled.units(hand)


@pytest.mark.parametrize(
    ("cards", "points", "soft"),
    [
        ("AS AH", 12, True),
        ("AS AH 9D", 21, True),
        ("AS AH KD", 12, False),
        ("AS AH AD AC 7S", 21, True),
        ("AS AH AD AC 8S", 12, False),
        ("AS 6H", 17, True),
        ("AS 6H 10D", 17, False),
        ("JS QH KD AS", 31, False),
    ],
)
def test_only_one_of_several_aces_counts_eleven(cards, points, soft):
    assert blackjack.total(cards.split()) == (points, soft)


@pytest.mark.parametrize(
    ("cards", "dealer", "expected"),
    [
        ("KS 9H", "KD 8C", ("win", 1)),
        ("KS 8H", "KD 8C", ("push", 0)),
        ("KS 7H", "KD 8C", ("lose", -1)),
        ("KS 2H", "KD 6C 9S", ("win", 1)),
    ],
)
def test_the_higher_total_wins_unless_the_dealer_busts(cards, dealer, expected):
    assert settle(cards, dealer) == expected


@pytest.mark.parametrize(("pays", "units"), [("3:2", Fraction(3, 2)), ("6:5", Fraction(6, 5))])
def test_a_blackjack_beats_a_drawn_21_at_the_tables_odds(pays, units):
    assert settle("AS KH", "7D 7C 7S", rules={"blackjack_pays": pays}) == ("blackjack", units)


def test_blackjack_against_blackjack_is_a_push():
    assert settle("AS KH", "AD QC") == ("push", 0)
    assert settle("AS KH", "AD QC", rules={"dealer_blackjack_takes": "original"}) == ("push", 0)


def test_21_after_a_split_is_no_blackjack():
    assert settle("AS KH", "KD QC", split=True) == ("win", 1)
    assert settle("AS KH", "7D 7C 7S", split=True) == ("push", 0)
    assert settle("AS KH", "AD QC", split=True) == ("lose", -1)


def test_a_doubled_21_is_not_paid_against_the_dealers_21():
    assert settle("6S 5H KD", "7D 7C 7S", doubled=True) == ("push", 0)
    assert settle("6S 5H KD", "AD KC", doubled=True) == ("lose", -2)
    assert settle("6S 5H KD", "QD KC", doubled=True) == ("win", 2)


def test_a_bust_loses_even_if_the_dealer_busts():
    assert settle("KS 6H 6D", "KD 6C 9S") == ("bust", -1)


@pytest.mark.parametrize("dealer", ["AD", "AD KC", "AD 5C KS KH", "AD 9C"])
def test_surrender_and_even_money_stand_whatever_the_dealer_then_has(dealer):
    assert settle("KS 6H", dealer, settled_early="surrender") == ("surrender", Fraction(-1, 2))
    assert settle("AS KH", dealer, settled_early="even_money") == ("even_money", 1)


def test_a_dealer_blackjack_that_takes_the_original_bet_returns_all_else():
    original = {"dealer_blackjack_takes": "original"}
    assert settle("6S 5H 9D", "KD AC", doubled=True, rules=original) == ("lose", -1)
    assert settle("8S KH", "KD AC", split=True, first_hand=False, rules=original) == ("push", 0)
    assert settle("8S 7H KH", "KD AC", split=True, first_hand=False, rules=original) == ("push", 0)
    assert settle("8S 7H KH", "KD AC", split=True, rules=original) == ("bust", -1)
    assert settle("6S 5H 9D", "KD 5C 6C", doubled=True, rules=original) == ("lose", -2)


def test_the_soft_17_setting_decides_whether_the_dealers_next_card_counts():
    assert settle("KS 8H", "AD 6C 4S") == ("win", 1)
    assert settle("KS 8H", "AD 6C 4S", rules={"soft_17": "hit"}) == ("lose", -1)
    assert settle("KS 8H", "AD 6C", rules={"soft_17": "hit"}) == ("undetermined", None)
    assert settle("KS 8H", "KD 7C 4S", rules={"soft_17": "hit"}) == ("win", 1)


@pytest.mark.parametrize(
    ("dealer", "result"),
    [
        ("9D", "blackjack"),
        ("KD 5C", "blackjack"),
        ("KD", "undetermined"),
        ("AD", "undetermined"),
        ("", "undetermined"),
    ],
)
def test_a_blackjack_waits_only_for_a_possible_dealer_blackjack(dealer, result):
    assert settle("AS KH", dealer)[0] == result


def test_a_hand_with_a_card_missing_is_undetermined():
    assert settle("KS", "KD 6C 9S") == ("undetermined", None)
    assert settle("6S 5H", "KD 6C 9S", doubled=True) == ("undetermined", None)


def test_perfect_pairs_over_every_two_cards():
    rates = Counter(blackjack.perfect_pairs(*cards).rate for cards in product(DECK, repeat=2))
    assert rates == {25: 52, 12: 52, 6: 104, -1: 52 * 48}
    assert blackjack.perfect_pairs("8H", "8D") == ("coloured_pair", 12)


def test_21_plus_3_over_one_deck_gives_the_three_card_poker_counts():
    rates = Counter(blackjack.twenty_one_plus_three(*cards).rate for cards in combinations(DECK, 3))
    assert rates == {40: 48, 30: 52, 10: 720, 5: 1096, -1: 3744 + 16440}


@pytest.mark.parametrize(
    ("cards", "rate"),
    [("7H 7H 7H", 100), ("7H 7H 9H", 5), ("AS 2H 3D", 10), ("QS AH KD", 10), ("KS AH 2D", -1)],
)
def test_21_plus_3_with_twin_cards_and_aces(cards, rate):
    assert blackjack.twenty_one_plus_three(*cards.split()).rate == rate


@pytest.mark.parametrize("settings", [{"soft_17": "draw"}, {"min_certainty": 1.5}, {"decks": 6}])
def test_a_setting_that_makes_no_sense_is_refused(settings):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(settings, BlackjackRules)

"""What players read of a spot agrees with what settles it. Each ending's words are read afresh here."""

import re
from fractions import Fraction
from itertools import count, product

import msgspec
import pytest

from rounds.games import GAMES, baccarat_tableau
from rounds.games.base import Rules
from rounds.games.cards import RANKS, rank

#: The first two cards of a side: a perfect pair, a pair, and none.
OPENINGS = [("AS", "AS"), ("AS", "AH"), ("10S", "KS")]


def baccarat():
    """Yield each ending of the totals, and each mix of pairs, with the words that are true of it by spot."""
    endings = [(*ending, OPENINGS[2], OPENINGS[2]) for ending in baccarat_tableau.count_endings(8)]
    for player, banker, cards, p, b in [
        *endings,
        *((1, 0, 6, *both) for both in product(OPENINGS, repeat=2)),
    ]:
        pairs = [rank(first) == rank(second) for first, second in (p, b)]
        six = banker == 6 > player
        facts = {
            "Player wins": player > banker,
            "Banker wins": banker > player,
            "Tie": player == banker,
            "Banker wins with 6": six,
            "Banker wins, except with 6": banker > player and not six,
            # The player stands only on 6 or more, so the banker's third card is the sixth.
            "Banker wins with 6 on two cards": six and cards < 6,
            "Banker wins with 6 on three cards": six and cards == 6,
            "4 cards are dealt": cards == 4,
            "5 or 6 cards are dealt": cards in (5, 6),
            "Player's first two cards share a rank": pairs[0],
            "Banker's first two cards share a rank": pairs[1],
            "Either side's first two cards share a rank": any(pairs),
            "Either side's first two cards share a rank and a suit": p[0] == p[1] or b[0] == b[1],
        }

        def is_true(spot, when, facts=facts, player=player, banker=banker, cards=cards):
            if not spot.endswith("bonus"):
                return facts[when]
            own, other = (player, banker) if spot == "player_bonus" else (banker, player)
            natural = cards == 4 and own >= 8
            if margin := re.fullmatch(r"Wins by (\d) points, with no natural", when):
                return not natural and own - other == int(margin[1])
            return natural and {"Wins with a natural": own > other, "Ties with a natural": own == other}[when]

        # These four cards are never a whole deal, so the summary stands.
        result = {"cards": dict(zip(["P1", "P2", "B1", "B2"], p + b, strict=True)), "cardCount": cards}
        result |= {"player": player, "banker": banker, "playerPair": pairs[0], "bankerPair": pairs[1]}
        yield result | {"winner": "T" if player == banker else "P" if player > banker else "B"}, is_true


def dragontiger():
    for dragon, tiger, suit in product(RANKS, RANKS, "SH"):
        lead = RANKS.index(dragon) - RANKS.index(tiger)
        facts = {"Dragon wins": lead > 0, "Tiger wins": lead < 0, "Tie": lead == 0}
        facts["Both cards share a rank and a suit"] = lead == 0 and suit == "S"

        def is_true(spot, when, facts=facts, dragon=dragon, tiger=tiger):
            if when in facts:
                return facts[when]
            named = re.findall(r"\b(?:\d+|[AJQK])\b", when)
            if " to " in when:
                named = RANKS[RANKS.index(named[0]) : RANKS.index(named[1]) + 1]
            return (dragon if spot.startswith("dragon") else tiger) in named

        cards = {"D": dragon + "S", "T": tiger + suit}
        yield {"cards": cards, "winner": "TIE" if lead == 0 else "D" if lead > 0 else "T"}, is_true


def niuniu(highest_code):
    codes = {"any hand": range(14), "a special hand": [11, 12, 13], "niuniu": [10]}
    codes |= {"bull 7 to 9": [7, 8, 9], "bull 6 or less": range(7)}
    for winner, code in product("PB", range(highest_code + 1)):

        def is_true(spot, when, winner=winner, code=code):
            verb, hand = re.fullmatch("(Wins with|Loses to) (.*)", when).groups()
            return (verb == "Wins with") == (spot[0].upper() == winner) and code in codes[hand]

        hands = dict.fromkeys(["P1", "P2", "P3"], code * (winner == "P")) | {"B": code * (winner == "B")}
        yield {"hands": hands, "winners": dict.fromkeys(["P1", "P2", "P3"], winner)}, is_true


@pytest.mark.parametrize(("name", "special_hands"), [*((name, False) for name in GAMES), ("niuniu", True)])
def test_each_outcome_fits_one_ending_and_returns_what_that_says(name, special_hands):
    game = GAMES[name]
    outcomes = {
        "baccarat": baccarat(),
        "dragontiger": dragontiger(),
        "niuniu": niuniu(13 if special_hands else 10),
    }
    odds = (Fraction(n, 1000) for n in count(1001))  # no two lines pay the same, so none passes for another
    pays = {spot: {line: next(odds) for line in each.pays} for spot, each in game.spots.items()}
    rules = Rules(special_hands, pays)
    endings = {spot: dict(game.endings(spot, rules)) for spot in game.spots}
    unmet = {(spot, when) for spot in endings for when in endings[spot]}

    for result, is_true in outcomes[name]:
        for spot, returned in game.returns(msgspec.convert(result, game.result_type), rules).items():
            fitting = [when for when in endings[spot] if when != "Any other result" and is_true(spot, when)]
            [when] = fitting or ["Any other result"]
            assert endings[spot][when] == returned, (spot, when, result)
            unmet.discard((spot, when))
    assert not unmet

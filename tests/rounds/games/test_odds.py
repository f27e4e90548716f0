from fractions import Fraction
from math import comb

import pytest

from rounds.games import GAMES
from rounds.games.baccarat_tableau import count_endings
from rounds.games.base import Rules
from rounds.games.niuniu_hands import count_winning_codes

PUBLISHED = {
    "baccarat": {
        "player": "1.2351",
        "banker": "1.0579",
        "banker_no_commission": "1.4581",
        "tie": "14.3596",
        "player_pair": "10.3614",
        "banker_pair": "10.3614",
        "either_pair": "13.7099",
        "perfect_pair": "13.0294",
        "big": "4.3457",
        "small": "5.2829",
        "lucky_six": "16.6836",
        "player_bonus": "2.6517",
        "banker_bonus": "9.3731",
    },
    "dragontiger": {
        "dragon": "3.7349",
        "tiger": "3.7349",
        "tie": "10.3614",
        "suited_tie": "13.9759",
        **{
            f"{side}_{bet}": "7.6923"
            for side in ("dragon", "tiger")
            for bet in ("big", "small", "odd", "even")
        },
    },
    "niuniu": {
        f"{side}{seat}_{kind}": edge
        for side in "pb"
        for seat in "123"
        for kind, edge in (("equal", "2.5"), ("double", "4.0245"))
    },
}


@pytest.mark.parametrize("game", GAMES)
def test_every_edge_is_the_published_one(game):
    edges = {spot: round(odds.edge * 100, 4) for spot, odds in GAMES[game].odds(Rules()).items()}
    assert edges == {spot: Fraction(edge) for spot, edge in PUBLISHED[game].items()}


def test_special_hands_raise_the_edge_on_doubles():
    edge = GAMES["niuniu"].odds(Rules(special_hands=True))["p1_double"].edge
    assert round(edge * 100, 4) == Fraction("4.0369")


def test_baccarats_deals_are_counted_to_the_last_one():
    endings = count_endings(8)
    assert endings.total() == 4_998_398_275_503_360
    assert sum(n for ending, n in endings.items() if ending.banker > ending.player) == 2_292_252_566_437_888


@pytest.mark.parametrize("special_hands", [False, True])
def test_niuniu_counts_every_pair_of_hands_once(special_hands):
    assert sum(count_winning_codes(special_hands).values()) == comb(52, 5) * comb(47, 5)


def test_an_edited_pay_table_moves_the_odds_and_the_payout_together():
    game, rules = GAMES["dragontiger"], Rules(pays={"tie": {"win": Fraction(13)}})
    tie = Fraction(31, 415)
    assert game.odds(rules)["tie"] == (1 - 14 * tie, 14**2 * tie * (1 - tie))
    assert game.odds(rules)["tie"].edge < 0
    assert game.returns(game.result_of({"D": "4S", "T": "4H"}, rules), rules)["tie"] == 14

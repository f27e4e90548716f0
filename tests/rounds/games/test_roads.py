from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rounds.games import GAMES, roads
from rounds.games.base import Rules

DERIVED = ("big_eye_boy", "small_road", "cockroach_pig")


def draw(winners, ask=True):
    return roads.draw([{"winner": winner} for winner in winners], sides=("B", "P"), tie="T", ask=ask)


def places(cells):
    return [(cell["col"], cell["row"]) for cell in cells]


def colours(cells):
    return "".join(cell["colour"][0] for cell in cells)


def test_the_bead_plate_runs_down_each_column_with_every_result():
    drawn = draw("BPTBBPPT")
    assert places(drawn["bead_plate"]) == [*((0, row) for row in range(6)), (1, 0), (1, 1)]
    assert drawn["counts"] == {"B": 3, "P": 3, "T": 2}


def test_a_tie_counts_on_the_mark_before_it_and_opening_ties_on_the_first():
    assert draw("TTBTBPTT")["big_road"] == [
        {"col": 0, "row": 0, "winner": "B", "ties": 3},
        {"col": 0, "row": 1, "winner": "B", "ties": 0},
        {"col": 1, "row": 0, "winner": "P", "ties": 2},
    ]
    assert draw("TT")["big_road"] == []


def test_a_long_streak_turns_right_and_goes_down_again_where_it_can():
    cells = places(draw("B" * 8 + "P" * 8 + "B")["big_road"])
    assert cells[5:8] == [(0, 5), (1, 5), (2, 5)]
    assert cells[12:] == [(1, 4), (2, 4), (3, 4), (3, 5), (2, 0)]


def test_a_new_streak_starts_past_a_tail_in_the_top_row():
    cells = places(
        draw(("B" * 20 + "P" * 18) + ("B" * 16 + "P" * 14) + ("B" * 12 + "P" * 3) + "B")["big_road"]
    )
    assert cells[-4:] == [(5, 0), (6, 0), (7, 0), (8, 0)]


def test_derived_roads_compare_streaks_one_two_and_three_apart():
    drawn = draw("BB" + "P" + "BBB" + "PPP" + "BB" + "P")
    assert [colours(drawn[road]) for road in DERIVED] == ["bbrbrrrrb", "rbbbrbrb", "rbbbb"]
    assert places(drawn["big_eye_boy"])[:5] == [(0, 0), (0, 1), (1, 0), (2, 0), (3, 0)]


def test_derived_roads_go_by_streaks_however_the_grid_bends_them():
    assert colours(draw("B" * 7 + "P" * 9)["big_eye_boy"]) == "r" * 6 + "br"


@given(st.text("BPT", max_size=90), st.sampled_from("BP"))
def test_ask_is_the_colour_that_each_road_gains_next(winners, side):
    before, after = draw(winners), draw(winners + side)
    for road in DERIVED:
        gained = [cell["colour"] for cell in after[road][len(before[road]) :]]
        assert (gained or [None]) == [before["ask"][side][road]]


@given(st.lists(st.integers(1, 15), max_size=20))
def test_every_mark_gets_a_cell_of_its_own_on_six_rows(streaks):
    cells = places(draw("".join("BP"[n % 2] * length for n, length in enumerate(streaks)))["big_road"])
    assert len(set(cells)) == sum(streaks)
    assert all(0 <= row < 6 for _, row in cells)


def test_ask_can_be_switched_off():
    assert draw("BPB", ask=False)["ask"] is None


@pytest.mark.parametrize(
    ("game", "cards", "bead", "sides"),
    [
        (
            "baccarat",
            {"P1": "4S", "P2": "4H", "B1": "9S", "B2": "KS"},
            {"winner": "B", "player": 8, "banker": 9, "player_pair": True, "banker_pair": False},
            {"B": 1, "P": 0, "T": 0},
        ),
        ("dragontiger", {"D": "2S", "T": "4H"}, {"winner": "T"}, {"D": 0, "T": 1, "TIE": 0}),
    ],
)
def test_each_game_draws_with_its_own_marks(game, cards, bead, sides):
    drawn = GAMES[game].roads([(3, GAMES[game].result_of(cards, Rules()))], ask=True)
    assert drawn["bead_plate"] == [{"col": 0, "row": 0, "round": 3, **bead}]
    assert drawn["counts"] == sides
    assert len(drawn["big_road"]) == 1


def test_niuniu_lists_its_rounds():
    result = next(GAMES["niuniu"].deal_shoe(Random(1), Rules())).result
    (row,) = GAMES["niuniu"].roads([(4, result)], ask=True)["rounds"]
    assert (row["round"], row["hands"]["B"], row["winners"]["P2"]) == (4, result.hands.B, result.winners.P2)

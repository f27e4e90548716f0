"""The flag against the exact binomial, for equal stakes on a spot that wins or loses."""

from fractions import Fraction
from math import comb

import pytest

from settlement.reports.return_by_spot import UNLIKELY, SpotTotals

STAKE = 10_000


def record(rounds, wins, chance, returns):
    mean = chance * returns
    return SpotTotals(
        rounds=rounds,
        bets=rounds,
        staked=rounds * STAKE,
        returned=wins * returns * STAKE,
        expected=rounds * STAKE * Fraction(mean),
        variance=rounds * STAKE**2 * returns**2 * chance * (1 - chance),
        most_above=STAKE * (returns - mean),
        most_below=STAKE * mean,
    )


@pytest.mark.parametrize("rounds", [1, 5, 50, 500])
@pytest.mark.parametrize(("chance", "returns"), [(0.49, 2), (0.095, 9), (0.0169, 51)])
def test_honest_play_is_flagged_less_often_than_promised(rounds, chance, returns):
    flagged = [wins for wins in range(rounds + 1) if record(rounds, wins, chance, returns).flag]

    assert sum(comb(rounds, k) * chance**k * (1 - chance) ** (rounds - k) for k in flagged) < UNLIKELY


@pytest.mark.parametrize(
    ("wins", "verdict"), [(4700, "Pays too little"), (5000, None), (5100, "Pays too much")]
)
def test_two_points_in_ten_thousand_rounds_are_flagged_either_way(wins, verdict):
    flag = record(10_000, wins, 0.49, 2).flag

    assert (flag and flag.text) == verdict

from datetime import UTC, datetime
from typing import get_args

import pytest

from cutcard.simulator.blackjack_table import BlackjackTable
from rounds.blackjack.cards import placed_cards
from rounds.blackjack.decoding import decode
from rounds.blackjack.outcome import calculate_outcome
from rounds.games.blackjack import BlackjackRules, Result

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
DEFAULTS = BlackjackRules()
OTHERS = BlackjackRules("hit", "6:5", "original", 0.95)


def play(count, rules=DEFAULTS, fault=None):
    table = BlackjackTable(7, rules=rules)
    return [decode(table.play(now=NOW, fault=fault)) for _ in range(count)]


@pytest.mark.parametrize("rules", [DEFAULTS, OTHERS])
def test_honest_rounds_are_clean_and_show_the_whole_game(rules):
    outcomes = [calculate_outcome(sent, table="BJ1", rules=rules) for sent in play(250, rules)]
    seats = [seat for outcome in outcomes for seat in outcome.seats]
    hands = [hand for seat in seats for hand in seat.hands]
    assert [outcome.findings for outcome in outcomes if outcome.findings] == []
    assert {hand.outcome for hand in hands} == set(get_args(Result)) - {"undetermined"}
    assert {"2", "-2"} <= {hand.units for hand in hands}
    assert any(hand.back_bet for hand in hands)
    assert any(len(seat.hands) == 2 for seat in seats)
    assert {bet.name for seat in seats for bet in seat.side_bets if bet.outcome == "win"} == {
        "perfect_pairs",
        "21+3",
    }
    assert {seat.payout.verdict for seat in seats} == {"match"}


@pytest.mark.parametrize(
    ("fault", "codes"),
    [
        ("overpay", ["overpaid"]),
        ("underpay", ["underpaid"]),
        ("doubtful_card", ["doubtful_card", "payout_unchecked"]),
    ],
)
def test_a_fault_that_is_asked_for_is_all_that_is_found(fault, codes):
    for sent in play(40, fault=fault):
        assert [each.code for each in calculate_outcome(sent, table="BJ1", rules=DEFAULTS).findings] == codes


def test_a_faulty_table_now_and_then_sends_noise():
    table = BlackjackTable(7, fault_rate=0.4)
    assert 3 < sum(decode(table.play(now=NOW)).canceled for _ in range(100)) < 20


def test_a_seed_replays_the_same_messages():
    assert play(3) == play(3)


def test_rounds_fit_the_picture_and_end_now():
    for sent in play(100):
        corners = [corner for placed in placed_cards(sent) for corner in placed.card.keypoints]
        corners += [
            at
            for player in sent.players
            for chips in player.bets_and_payouts()
            for at in (chips.lt, chips.rb)
        ]
        assert all(0 <= x <= 1920 and 0 <= y <= 1080 for x, y in corners)
        assert sent.initialized_ts.date_time < sent.phase_timestamps["ROUND_OVER"][0].date_time == NOW

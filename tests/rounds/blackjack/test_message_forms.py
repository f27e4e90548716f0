"""The forms that one round can take, as ordinary serializers and other cameras write it."""

import copy

import msgspec
import pytest

from common.parsing import BadShape
from rounds.blackjack import field_mapping
from rounds.blackjack.decoding import decode, examine
from rounds.blackjack.field_mapping import NO_MAPPING
from rounds.blackjack.outcome import calculate_outcome
from rounds.games.blackjack import DEFAULT_RULES
from tests.support.blackjack import (
    OTHER_NAMES,
    chips,
    encode,
    hand,
    in_other_names,
    message,
    outcome_of,
    seat,
)

PAIRS = [chips(5)]
ROUND = message(seat(hand("QH QD", bet=25), side_bets={"perfect_pairs": PAIRS}, paid=100))
PLAYER, HAND = "players.0", "players.0.stacks.0"
CARD, STAKE = f"{HAND}.cards.0", f"{HAND}.main_bet_stacks.0"
STAMP = {"date_time": "2026-03-01T10:00:00Z", "frame": 3}


def changed(path, value, original=ROUND):
    sent = node = copy.deepcopy(original)
    *parents, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    for step in parents:
        node = node[step]
    node[last] = value
    return sent


def test_each_fair_form_gives_the_same_outcome_with_no_note():
    optional = ["cash", "diagnostics", "layout_side_bets", "phase_timestamps", "initialized_ts", "lifetime"]
    optional += [f"{PLAYER}.initial_bets", f"{HAND}.back_bet_stacks", f"{HAND}.is_doubled", f"{STAKE}.lt"]
    forms = [
        *((path, None) for path in optional),
        *(("phase", phase) for phase in ["RoundOver", "round_over", {"RoundOver": {}}]),
        *(("id", id_) for id_ in [ROUND["id"].upper(), ROUND["id"].replace("-", ""), f"{{{ROUND['id']}}}"]),
        ("players", ROUND["players"][0]),
        ("players", [*ROUND["players"], None, {"stacks": None}]),
        *(("dealer", dealer) for dealer in [["KS", "7D"], {"cards": ["KS", "7D"]}, {"stack": ["KS", "7D"]}]),
        (f"{PLAYER}.stacks", ROUND["players"][0]["stacks"][0]),
        *((f"{PLAYER}.payout_stacks", paid) for paid in [chips(100), [None, chips("100")], [chips(" 1e2 ")]]),
        (STAKE, {"currency": "eur", "denomination": 25}),
        (STAKE, {"currency": "EUR", "chips": [20, "5"]}),
        (f"{STAKE}.chips", {"currency": "EUR", "denomination": 5, "count": 5}),
        *((STAKE, {"currency": "EUR", "denomination": 5, name: 5}) for name in ["count", "chips"]),
        (f"{STAKE}.chips", [["EUR", 25]]),
        (f"{HAND}.back_bet_stacks", {}),
        ("players", [*ROUND["players"], {"stacks": {}, "payout_stacks": {}}]),
        (f"{HAND}.is_doubled", "false"),
        *((f"{HAND}.settled_early", word) for word in ["None", "", False]),
        *((CARD, card) for card in ["QH", {"rank": "Queen", "suit": "HEARTS"}]),
        *((f"{CARD}.certainty", certainty) for certainty in [1.0000001192092896, "0.9"]),
        (f"{CARD}.keypoints", [{"x": 1, "y": "2"}] * 4),
        *(
            ("layout_side_bets", bets)
            for bets in [[], [[]], ["bust_it"], [["bust_it", []]], {"bust_it": None}]
        ),
        (f"{PLAYER}.side_bets", {"perfect_pairs": PAIRS[0]}),
        (f"{PLAYER}.side_bets", [["perfect_pairs", PAIRS]]),
        (f"{PLAYER}.side_bets", [{"perfect_pairs": PAIRS}]),
        (f"{PLAYER}.side_bets", [{"name": "perfect_pairs", "stacks": PAIRS}]),
        (f"{PLAYER}.side_bets", [{"name": "perfect_pairs", **PAIRS[0]}]),
        ("initialized_ts", {"date_time": "2026-03-01T10:00:00.100+08:00[Asia/Shanghai]"}),
        ("diagnostics", {}),
    ]
    expected = outcome_of(ROUND)
    assert (expected.findings[0].code, expected.notes) == ("overpaid", [])
    for path, value in forms:
        assert outcome_of(changed(path, value)) == expected, (path, value)


def test_phases_are_timed_in_each_form():
    for form in (
        {"RoundOver": STAMP},
        [["ROUND_OVER", STAMP]],
        [["ROUND_OVER", [STAMP]]],
        [{"phase": "ROUND_OVER", "timestamp": STAMP}],
        [{"phase": "ROUND_OVER", **STAMP}],
    ):
        [stamp] = decode(encode(changed("phase_timestamps", form))).phase_timestamps["ROUND_OVER"]
        assert (stamp.frame, stamp.date_time.hour) == (3, 10), form


@pytest.mark.parametrize("name", ["diagnostics", "anomalies"])
def test_a_warning_is_a_finding_in_each_form(name):
    kind = "UnexpectedCard"
    for form in (
        kind,
        [kind],
        {"type": kind},
        [{kind: {"frame": 3}}],
        {kind: 2, "Other": 0},
        [[kind, STAMP]],
    ):
        found = outcome_of(message(**{name: form})).findings
        assert [each.message for each in found] == ["The vision system reported UNEXPECTED_CARD."], form


@pytest.mark.parametrize("bets", [PAIRS, [[], PAIRS]])
def test_a_side_bet_without_a_name_is_unchecked(bets):
    assert [each.code for each in outcome_of(changed(f"{PLAYER}.side_bets", bets)).findings] == [
        "payout_unchecked"
    ]


def test_an_unreadable_detail_is_left_out_with_a_note_and_changes_nothing_else():
    for path, value, where in [
        ("initialized_ts", {"date_time": "yesterday"}, "initialized_ts.date_time"),
        ("phase_timestamps", [["ROUND_OVER"]], "phase_timestamps[0]"),
        ("lifetime", "long", "lifetime"),
        ("cash", [{"label": {"denomination": -5}}], "cash[0]"),
        ("cash", [{}] * 1001, "1,000 entries of cash"),
        (f"{PLAYER}.initial_bets", [chips("many")], "players[0].initial_bets"),
        (f"{STAKE}.lt", [1], "main_bet_stacks[0].lt"),
        (f"{CARD}.keypoints", [[0, 0]] * 3, "cards[0].keypoints"),
        (f"{CARD}.rotation", float("nan"), "cards[0].rotation"),
        (f"{CARD}.certainty", 87, "cards[0].certainty"),
        (f"{CARD}.tracking", 7, "cards[0].tracking"),
    ]:
        outcome = outcome_of(changed(path, value))
        [note] = outcome.notes
        assert where in note
        assert msgspec.structs.replace(outcome, notes=[]) == outcome_of(ROUND)


def test_noise_needs_only_its_id_and_phase():
    assert decode(encode({"id": ROUND["id"], "phase": "RoundCancelled", "players": "?"})).canceled


def test_an_unknown_field_that_looks_like_money_leaves_the_payout_unchecked():
    honest = changed(f"{PLAYER}.payout_stacks", [chips(85)])
    for path, value, is_money in [
        (f"{PLAYER}.payoutStacks", [chips(500)], True),
        (f"{PLAYER}.extra", {"deep": [chips(500)]}, True),
        (f"{PLAYER}.insurance", 5, True),
        (f"{HAND}.isDoubled", True, True),
        (f"{STAKE}.chips.0.qty", 4, True),
        ("payouts", [500], True),
        ("payout", 500, True),
        ("dealer.paid_out", [chips(500)], True),
        (f"{PLAYER}.won", 500, True),
        (f"{PLAYER}.extra", [{"currency": "EUR", "value": 500}], True),
        ("min_bet", 5, False),
        (f"{PLAYER}.payoutStacks", [], False),
        (f"{PLAYER}.nickname", "Lucky", False),
        (f"{STAKE}.chip_count", 1, False),
        ("chip_model", "v3", False),
    ]:
        sent, name = changed(path, value, honest), path.rpartition(".")[2]
        found = [(each.code, name in each.message) for each in outcome_of(sent).findings]
        assert found == [("payout_unchecked", True)] * is_money, path
        assert not decode(encode(sent), field_mapping.parse({"ignored": [name]})).unread_money
    for path, value in [
        (STAKE, {"currency": "EUR", "denomination": 25, "quantity": 4}),
        (STAKE, {"chips": 25}),
        (f"{STAKE}.chips.0", {"ccy": "GBP", "denomination": 25}),
        (f"{PLAYER}.side_bets", [{"name": "perfect_pairs", "value": 5}]),
        ("dealer", {"cards": ["KS", "??"]}),
    ]:
        assert outcome_of(changed(path, value, honest)).seats[0].payout.verdict == "unknown", value
    for player in ({"haende": [{"karten": ["KH", "QD"]}]}, {"hand": {"cards": ["KH", "QD"]}}):
        assert outcome_of(message(player)).status == "review"


def test_a_mapping_reads_another_cameras_names_and_still_reads_ours():
    mapping, theirs = field_mapping.parse(OTHER_NAMES), encode(in_other_names(ROUND))
    assert decode(theirs, mapping) == decode(encode(ROUND), mapping) == decode(encode(ROUND))
    assert calculate_outcome(decode(theirs, mapping), table="BJ1", rules=DEFAULT_RULES) == outcome_of(ROUND)
    assert [each.name for each in examine(theirs, mapping).unused] == ["meta.firmware"]


def test_every_fault_and_unused_field_is_found_in_one_reading():
    sent = message(seat(hand("Herz-Dame Pik-As"), gewinn=5), dealer="XX")
    _, faults, unused = examine(encode(sent), NO_MAPPING)
    assert [fault.message.split()[0] for fault in faults] == ["“Herz-Dame”", "“Pik-As”", "“XX”"]
    assert [(each.kind, each.name) for each in unused] == [("player", "gewinn")]


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ({"field": {}}, "the only fields are fields, cards"),
        ({"fields": {"face": "card.label"}}, "face is not one of round.id"),
        ({"fields": {"hand.main_bet_stacks": "bets", "hand.back_bet_stacks": "bets"}}, "bets is given two"),
        ({"cards": {"Dame": "Lady"}}, "Lady is no card, rank or suit"),
        ({"cards": {"d": "Q", "D": "D"}}, "D is given two"),
        ({"side_bets": {"pp": "lucky"}}, "lucky is not one of perfect_pairs"),
        ({"words": {"END": "OVER"}}, "OVER is not one of EMPTY"),
    ],
)
def test_a_mapping_that_cannot_be_right_is_refused_with_the_cause(raw, cause):
    with pytest.raises(BadShape, match=cause):
        field_mapping.parse(raw)

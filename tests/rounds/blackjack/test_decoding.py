import json
from datetime import UTC, datetime, timedelta
from random import Random

import msgspec
import pytest

from cutcard.simulator.blackjack_table import BlackjackTable
from rounds.blackjack.decoding import decode
from rounds.blackjack.message import MAX_BYTES, MAX_CARDS, MAX_DEPTH, MAX_SEATS, BadMessage
from rounds.blackjack.outcome import calculate_outcome
from rounds.games.blackjack import BlackjackRules
from tests.support.blackjack import card, chips, encode, hand, message, outcome_of, seat


def refusal(raw):
    with pytest.raises(BadMessage) as caught:
        decode(raw if isinstance(raw, bytes) else encode(raw))
    return caught.value


@pytest.mark.parametrize(
    "label",
    [
        *("10H", "TH", "th", "10h", " 10H\n", "H10", "10♥", "♥️10", "TEN_OF_HEARTS", "HeartsTen"),
        {"rank": 10, "suit": "Hearts"},
    ],
)
def test_a_ten_has_several_spellings(label):
    assert decode(encode(message(dealer=[card(label)]))).dealer.stack.cards[0].label == "10H"


@pytest.mark.parametrize("label", ["1H", "KX", "", "\N{KELVIN SIGN}H", None, 10])
def test_a_label_that_is_no_card_is_refused_with_its_path(label):
    assert refusal(message(seat(), seat(hand([card(label)])))).path.startswith(
        "players[1].stacks[0].cards[0]"
    )


@pytest.mark.parametrize("name", ["id", "phase", "players", "dealer"])
def test_four_fields_are_required(name):
    sent = message()
    del sent[name]
    assert name in str(refusal(sent))


def test_everything_else_has_a_default():
    player = {"stacks": [{"cards": [{"label": "KH", "tracking": {}}]}], "payout_stacks": [{}]}
    sent = message({}, player, diagnostics=[{}], cash=[{}], initialized_ts={}) | {"dealer": {}}
    assert decode(encode(sent)).players[1].stacks[0].cards[0].certainty is None


def test_a_phase_that_is_not_final_is_refused():
    assert refusal(message(phase="DEALER_DONE")).path == "phase"
    assert decode(encode(message(phase="ROUND_CANCELED", dealer=None))).canceled


def test_fields_that_are_not_read_may_hold_anything():
    odd = ["\x00", "\ud800", float("nan"), 10**100]
    sent = message(
        seat(hand([card("KH", evidence=odd)])), firmware=odd, diagnostics=[{"type": "X", "more": odd}]
    )
    assert decode(encode(sent)).diagnostics[0].type == "X"


@pytest.mark.parametrize("text", ["a\x00", "\ud800", "a\udfffb"])
def test_text_that_postgresql_cannot_store_is_refused_where_it_is_read(text):
    refusal(message(layout_side_bets={text: []}))
    refusal(message(seat(side_bets={text: 5})))
    refusal(message(seat(paid=chips(5, currency=text))))
    details = message(diagnostics=[{"type": text}], phase_timestamps={text: [text]}, **{f"bets{text}": [1]})
    outcome = outcome_of(details)
    assert outcome.findings[0].message == "The vision system reported UNKNOWN."
    assert text not in "".join([*outcome.notes, outcome.findings[1].message])


def test_timestamps_with_and_without_a_zone_can_be_subtracted():
    stamps = [{"date_time": "2026-03-01T12:00:00"}, {"date_time": "2026-03-01T12:00:09Z"}]
    first, again = decode(encode(message(phase_timestamps={"PLAYERS_TURN": stamps}))).phase_timestamps[
        "PLAYERS_TURN"
    ]
    assert again.date_time - first.date_time == timedelta(seconds=9)


def test_a_side_bet_may_be_called_name():
    assert list(decode(encode(message(seat(side_bets={"name": 5})))).players[0].side_bets) == ["name"]


def test_frames_may_be_written_with_a_point():
    assert decode(encode(message(lifetime=120.0))).lifetime == 120


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def test_a_message_at_the_limits_is_read():
    sent = encode(message(*[seat(hand("AH " * MAX_CARDS))] * MAX_SEATS, extra=nested(MAX_DEPTH - 1)))
    assert len(decode(sent.ljust(MAX_BYTES)).players) == MAX_SEATS


REFUSED = {
    "size": (encode(message()).ljust(MAX_BYTES + 1), "limit"),
    "nesting": (message(extra=nested(MAX_DEPTH)), "nested"),
    "endless nesting": (b"[" * 500_000, "nested"),
    "seats": (message(*[seat()] * (MAX_SEATS + 1)), "players"),
    "cards": (message(dealer="AH " * (MAX_CARDS + 1)), "cards"),
    "no cards": (message(seat(hand([]))), "cards"),
    "huge chip": (message(seat(paid=1e300)), "denomination"),
    "negative chip": (message(seat(paid=-5)), "denomination"),
    "ambiguous number": (message(seat(paid="1,000")), "denomination must be a number"),
    "counted chips": (message(seat(paid={"chips": [{"denomination": 1, "count": 150}] * 2})), "limit is 200"),
    "counted chips in all": (
        message(*[seat(paid=[{"chips": {"denomination": 1, "count": 200}}] * 30)] * 2),
        "limit is 10000",
    ),
    "id": (message(id="7"), "id must be a UUID"),
    "side bet name": (
        message(layout_side_bets={"x" * 101: []}),
        "layout_side_bets: each name must be text of at most 100",
    ),
    "endless number": (b"9" * 500_000, "not JSON"),
    "not text": (b'{"id": "\xff"}', "not JSON"),
    "empty": (b"", "not JSON"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_message_past_a_limit_is_refused_with_the_cause(case):
    sent, cause = REFUSED[case]
    assert cause in str(refusal(sent))


ODD_VALUES = [
    *(None, True, False, 0, -1, 0.001, 2.5, 1e8, 1e308, 10**30, 10**400, float("nan"), float("inf")),
    *("", "AS", "th", "JPY", "XAU", "\x00", "\ud800", "EVEN_MONEY", "SURRENDERED", "0000-00-00T00:00:00"),
    *([], {}, [{}], [[]], {"\ud800": []}, {"\x00": [{}]}),
]


def slots(node):
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            if key not in ("keypoints", "lt", "rb", "phase_timestamps"):
                yield from slots(node[key])


def mangle(raw, rng):
    if rng.random() < 0.1:
        at = rng.randrange(len(raw))
        return raw[:at] + rng.randbytes(rng.randrange(3)) + raw[at + rng.randrange(3) :]
    document = json.loads(raw)
    for _ in range(rng.randint(1, 3)):
        places = list(slots(document))
        parent, key = rng.choice(places)
        of_its_kind = [other[key] for other, name in places if name == key]
        if rng.random() < 0.3:
            del parent[key]
        else:
            parent[key] = json.loads(json.dumps(rng.choice(rng.choice([ODD_VALUES, of_its_kind]))))
    return encode(document)


def test_a_mangled_message_is_refused_or_has_an_outcome_that_can_be_stored():
    rng, table = Random(1), BlackjackTable(1)
    read = 0
    for _ in range(60):
        raw = table.play(now=datetime(2026, 3, 1, tzinfo=UTC))
        rules = BlackjackRules(dealer_blackjack_takes=rng.choice(["all", "original"]))
        for _ in range(12):
            try:
                sent = decode(mangle(raw, rng))
            except BadMessage as error:
                stored = str(error)
            else:
                read += 1
                stored = calculate_outcome(sent, table="BJ1", rules=rules)
            assert b"\\u0000" not in msgspec.json.encode(stored)
    assert 200 < read < 660

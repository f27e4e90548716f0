"""What makes an event valid. Every case holds the served JSON Schema to the same answer."""

import copy

import pytest
from django.test import Client
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from rounds.feed import framing, json_schema, schema
from rounds.feed.parsing import read
from tests.support.blackjack import encode
from tests.support.events import DEALER, VIDEO, every_event, example
from tests.support.mutation import mutations, places

ABSENT = object()
VALIDATOR = Draft202012Validator(json_schema.document())
ENTRY = example("table.snapshot")["data"]["history"][0]
BAD_NAMES = ["", "a b", "桌", "a/b", "a\n", 7, None, ABSENT]
BAD_TIMES = ["2026-09-24T03:00:30.000", "2026-09-24T03:00:30+08", "2026-09-24T24:00:00.000Z", "20260924", 1]

#: An event's type, a field, values that pass, and values that do not.
FIELDS = [
    ("card", "v", [1], [0, "1", True, None, ABSENT]),
    ("card", "type", [], [1, None, ABSENT]),
    ("card", "table", ["a", "Az09_.:-", "x" * 64], [*BAD_NAMES, "x" * 65]),
    ("card", "seq", [2**63 - 1], [0, -1, 2**63, "9", 8.5, ABSENT]),
    ("card", "prev", [0], [-1, "0", ABSENT]),
    ("card", "ts", ["2028-02-29T23:59:59.999Z", "2026-09-24t03:00:30-09:30"], [*BAD_TIMES, ABSENT]),
    ("dealer.change", "game", ["baccarat", "dragontiger", "niuniu"], ["blackjack", None, ABSENT]),
    ("card", "shoe", ["x" * 64], [*BAD_NAMES, "x" * 65]),
    ("shoe.start", "shoe", ["1"], [ABSENT]),
    ("shoe.end", "shoe", ["1"], [ABSENT]),
    ("card", "round", [1, 100_000, 20.0], [0, 100_001, "1", ABSENT]),
    ("card", "roundKey", ["x" * 128], [*BAD_NAMES, "x" * 129]),
    ("round.close", "data", [{}, {"any": 1}, None], [[], ABSENT]),
    ("table.info", "data.name", ["x", "桌" * 128], ["", "x" * 129, "\0", ABSENT]),
    ("table.info", "data.game", [], ["baccarat", ABSENT]),
    ("table.info", "data.decks", [1, 16, None, ABSENT], [0, 17]),
    ("table.info", "data.dealer", [DEALER, None, ABSENT], ["Ana"]),
    ("table.info", "data.video", [[], [VIDEO] * 8, None, ABSENT], [[VIDEO] * 9, VIDEO]),
    ("table.info", "data.video.0.protocol", ["webrtc", "flv", "hls", "agora", "whep"], ["rtmp", ABSENT]),
    ("table.info", "data.video.0.auth", ["none", "token", "referer"], ["basic", ABSENT]),
    ("table.info", "data.video.0.quality", ["sd", "hd", None, ABSENT], ["4k"]),
    ("table.info", "data.video.0.url", [None, ABSENT], [7]),
    ("table.info", "data.capabilities", [], [None, ABSENT]),
    ("table.info", "data.capabilities.cardByCard", [False], [1, ABSENT]),
    ("table.info", "data.capabilities.countdown", [False], ["no", ABSENT]),
    ("table.info", "data.capabilities.snapshot", [False], [None, ABSENT]),
    ("table.status", "data.status", ["open", "paused", "maintenance", "closed"], ["OPEN", ABSENT]),
    ("table.status", "data.reason", ["", "x" * 500, None, ABSENT], ["x" * 501]),
    ("table.snapshot", "data.status", ["closed"], ["gone", ABSENT]),
    ("table.snapshot", "data.phase", ["idle", "betting", "closed", "result"], ["dealing", ABSENT]),
    ("table.snapshot", "data.shoe", [None, ABSENT], [""]),
    ("table.snapshot", "data.round", [None, ABSENT], [0]),
    ("table.snapshot", "data.roundKey", [None, ABSENT], [""]),
    ("table.snapshot", "data.closesAt", [None, ABSENT], BAD_TIMES),
    ("table.snapshot", "data.history", [[], [ENTRY] * 200, None], [[ENTRY] * 201, ABSENT]),
    ("table.snapshot", "data.history.0.round", [100_000], [0, ABSENT]),
    ("table.snapshot", "data.history.0.result.winners", [], [ABSENT]),
    ("table.snapshot", "data.gap", [True, False], [1, ABSENT]),
    ("dealer.change", "data.dealer", [], [None, ABSENT]),
    ("dealer.change", "data.dealer.id", ["x" * 64], ["", "x" * 65, 7, ABSENT]),
    ("dealer.change", "data.dealer.name", ["x" * 128], ["", "x" * 129, ABSENT]),
    ("dealer.change", "data.dealer.photoUrl", [None, ABSENT], ["http://a.example/p", "javascript:1", ""]),
    ("shoe.start", "data.decks", [1, 16, None, ABSENT], [0, 17]),
    ("shoe.end", "data.rounds", [0, 80], [-1, ABSENT]),
    ("round.open", "data.closesAt", [None, ABSENT], BAD_TIMES),
    ("round.open", "data.betSeconds", [1, 600, None, ABSENT], [0, 601]),
    ("round.open", "data.lastInShoe", [True, None, ABSENT], ["yes"]),
    ("round.open", "data.dealer", [None, ABSENT], [[]]),
    ("card", "data.pos", ["B-1", "P3-5"], ["P1", "P4-1", "B-6", ABSENT]),
    ("card", "data.card", ["AS", "10H", "QD"], ["TH", "1S", "as", "AX", ABSENT]),
    ("card", "data.faceDown", [True, False, None, ABSENT], [1, "true"]),
    ("reveal", "data.hands", [["B"], ["P3", "B", "P1", "P2"]], [[], ["B", "B"], ["F"], "B", ABSENT]),
    ("round.result", "data.rev", [1], [0, 2, ABSENT]),
    ("round.result", "data.complete", [False], [1, ABSENT]),
    ("round.result", "data.result", [], [None, [], ABSENT]),
    ("round.result", "data.result.cards", [], [None, ABSENT]),
    ("round.result", "data.result.cards.B-5", [], ["ZZ", None, ABSENT]),
    ("round.result", "data.result.hands", [None, ABSENT], [8]),
    ("round.result", "data.result.hands.B", [0, 13], [-1, 14]),
    ("round.result", "data.result.winners.P2", ["P", "B"], ["T", ABSENT]),
    ("round.correct", "data.rev", [2, 1000], [1, ABSENT]),
    ("round.correct", "data.reason", ["x" * 500], ["x" * 501, None, ABSENT]),
    (
        "round.cancel",
        "data.reason",
        ["misdeal", "dealer_error", "device_error", "table_closed", "other"],
        ["x"],
    ),
    ("round.cancel", "data.note", ["x" * 500, None, ABSENT], ["x" * 501]),
]


def changed(event, path, value):
    event = copy.deepcopy(event)
    *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    place = event
    for step in steps:
        place = place[step]
    place[last] = value
    if value is ABSENT:
        del place[last]
    return event


def fault_in(event):
    return read(framing.frame(encode(event))).fault


def wrong_at(event):
    """The path of the event's fault, or None."""
    fault = fault_in(event)
    assert VALIDATOR.is_valid(event) == (fault is None), fault
    return fault and fault.path


def test_each_of_the_thirteen_types_has_a_valid_example_in_each_game_that_has_it():
    assert len({event["type"] for event in every_event()}) == len(schema.EVENT_TYPES) == 13
    assert {wrong_at(event) for event in every_event()} == {None}


@pytest.mark.parametrize(("type", "path", "good", "bad"), FIELDS, ids=[f"{t} {p}" for t, p, *_ in FIELDS])
def test_a_field_has_its_limits_and_a_fault_names_it(type, path, good, bad):
    found = [wrong_at(changed(example(type), path, value)) for value in good + bad]
    assert found == [None] * len(good) + [path] * len(bad)


@pytest.mark.parametrize("field", ["shoe", "round", "roundKey"])
def test_every_round_event_needs_its_shoe_round_and_key(field):
    needing = {event["type"] for event in every_event() if wrong_at(changed(event, field, ABSENT))}
    of_rounds = {
        "round.open",
        "round.close",
        "card",
        "reveal",
        "round.result",
        "round.correct",
        "round.cancel",
    }
    assert needing == of_rounds | ({"shoe.start", "shoe.end"} if field == "shoe" else set())


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("prev", 8),
        ("prev", 9),
        ("ts", "2026-02-29T00:00:00.000Z"),
        ("data.closesAt", "2026-13-01T00:00:00.000Z"),
        ("data.dealer.name", "\ud800"),
    ],
    ids=ascii,
)
def test_what_no_json_schema_can_say(path, value):
    assert fault_in(changed(example("round.open"), path, value)).path == path


def test_a_later_version_is_named_before_any_other_fault():
    assert fault_in({"v": 2}).code == "UNSUPPORTED_VERSION"


def test_the_first_card_of_niuniu_is_never_face_down():
    first = changed(example("card"), "data.pos", "F")
    assert [wrong_at(changed(first, "data.faceDown", down)) for down in (False, True)] == [
        None,
        "data.faceDown",
    ]


@pytest.mark.parametrize(("game", "pos"), [("baccarat", "D"), ("dragontiger", "P1")])
def test_another_games_positions_and_reveals_are_invalid(game, pos):
    assert wrong_at(changed(example("card", game), "data.pos", pos)) == "data.pos"
    assert wrong_at(example("reveal") | {"game": game}) == "type"


def test_unknown_fields_are_ignored_at_every_level_whatever_they_hold():
    for event in every_event():
        for container, _ in list(places(event)):
            if isinstance(container, dict):
                container["later"] = {"text": "\0\ud800", "number": 10**40}
        assert wrong_at(event) is None


def test_an_unknown_type_needs_only_the_envelope():
    event = {name: example("card")[name] for name in ("v", "table", "seq", "prev", "ts", "data")}
    assert wrong_at(event | {"type": "table.lighting", "game": "roulette"}) is None
    assert wrong_at(event | {"type": "table.lighting", "ts": "noon"}) == "ts"


@settings(max_examples=400)
@given(st.sampled_from(every_event()).flatmap(mutations))
def test_the_json_schema_differs_from_the_parser_only_as_it_says(event):
    fault = fault_in(event)
    if VALIDATOR.is_valid(event) != (fault is None):
        beyond = "less than seq" in fault.message or "that exists" in fault.message
        assert beyond or rb"\ud800" in encode(event)


def test_the_schema_is_served_to_anybody():
    served = Client().get("/ingest/v1/schema")
    assert (served["Content-Type"], served.json()) == ("application/schema+json", json_schema.document())
    Draft202012Validator.check_schema(served.json())

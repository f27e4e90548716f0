"""What ordinary serializers write is accepted, with a warning that names it."""

from datetime import datetime

import pytest

from rounds.feed import framing
from rounds.feed.parsing import read
from rounds.models import Event
from tests.rounds.feed.test_schema import VALIDATOR, changed
from tests.support.blackjack import encode
from tests.support.events import every_event, example
from tests.support.mutation import places
from tests.support.studio import BANKER_SIX, result_of


def parsed(event):
    return read(framing.frame(encode(event)))


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2026-09-24T03:00:30Z", "2026-09-24T03:00:30"),
        ("2026-09-24T03:00:30.1Z", "2026-09-24T03:00:30.100"),
        ("2026-09-24T03:00:30.999999999999Z", "2026-09-24T03:00:30.999999"),
        ("2026-09-24t03:00:30.000z", "2026-09-24T03:00:30"),
        ("2026-09-24 03:00:30.000-00:00", "2026-09-24T03:00:30"),
        ("2026-09-24T08:45:30.000+05:45", "2026-09-24T03:00:30"),
        ("2016-12-31T23:59:60.500Z", "2016-12-31T23:59:59.999999"),
        ("2017-01-01T07:59:60+0800", "2016-12-31T23:59:59.999999"),
        ("2017-01-01T07:59:60+08:00", "2016-12-31T23:59:59.999999"),
    ],
)
def test_any_rfc_3339_time_is_read(text, utc):
    event = example("round.open") | {"ts": text}
    found = parsed(event)
    assert (found.event.sent_at, found.warning.path) == (datetime.fromisoformat(f"{utc}Z"), "ts")
    assert VALIDATOR.is_valid(event)


@pytest.mark.parametrize(
    "text",
    ["2026-09-24T03:00:30", "2026-09-24T03:00:60Z", "2026-09-24T03:00:30.Z", "0001-01-01T00:00:00+01:00"],
)
def test_a_time_with_no_zone_or_that_never_was_is_invalid(text):
    fault = parsed(example("round.open") | {"ts": text}).fault
    assert (fault.code, fault.path) == ("INVALID_EVENT", "ts")


def test_the_protocols_own_spelling_gets_no_warning_nor_does_an_unknown_field():
    assert {parsed(event | {"later": None, "more": 2.0}).warning for event in every_event()} == {None}


def test_every_integer_of_every_event_may_have_a_fraction_of_zero():
    for event in every_event():
        plain = parsed(event).event
        for container, key in list(places(event)):
            if type(container[key]) is int:
                container[key] = float(container[key])
        found = parsed(event)
        assert (repr(found.event), found.warning.path, VALIDATOR.is_valid(event)) == (repr(plain), "v", True)


@pytest.mark.parametrize("seq", [8.5, float(2**53)])
def test_a_float_that_is_not_surely_an_integer_is_invalid(seq):
    assert parsed(example("card") | {"seq": seq}).fault.path == "seq"


@pytest.mark.parametrize(
    ("type", "path", "value", "message"),
    [
        ("round.close", "data", None, "data should be {}, not null"),
        ("table.snapshot", "data.history", None, "data.history should be [], not null"),
        ("card", "data.faceDown", None, "data.faceDown should be left out, not null"),
        ("round.result", "data.result.hands", None, "data.result.hands should be left out, not null"),
        ("table.snapshot", "data.history.0.result.hands.B", 8.0, "should be written as an integer"),
        ("table.snapshot", "data.closesAt", "2026-09-24T03:00:50Z", "should be UTC with milliseconds"),
    ],
)
def test_the_warning_names_the_departure(type, path, value, message):
    warning = parsed(changed(example(type), path, value)).warning
    assert (warning.code, warning.path, message in warning.message) == ("NONSTANDARD_VALUE", path, True)


def test_a_warning_stays_short():
    event = example("table.snapshot")
    event["data"]["history"] = [event["data"]["history"][0] | {"round": 1.0}] * 200
    assert parsed(event).warning.message.endswith("; and 195 more")


def test_a_round_is_played_in_another_serializers_spelling(studio, alice, clock):
    studio.open(closesAt=f"{clock.stamp(20 + 8 * 3600)[:19]}+08:00".lower(), betSeconds=20.0, dealer=None)
    assert (studio.round.cutoff - clock()).total_seconds() == 19
    alice.bet(banker=1000)
    clock.advance(2)
    studio.post(studio.event("round.close") | {"data": None})
    ack = studio.result(result_of(BANKER_SIX, banker=6.0, cardCount=None))
    assert (ack["status"], "error" in ack, ack["warning"]["path"]) == (
        "accepted",
        False,
        "data.result.banker",
    )
    assert (alice.net, studio.round.outcome, studio.incidents) == (950, result_of(BANKER_SIX), [])


@pytest.mark.parametrize("type", ["shoe.start", "table.lighting"])
def test_a_resend_in_any_spelling_is_a_duplicate_with_the_first_warning(studio, clock, type):
    event = studio.event(type, {"decks": None}, ts=clock.stamp().replace("Z", "000400+00:00"))
    respelt = event | {"seq": 2.0, "ts": clock.stamp(), "data": None}
    first, *again, other = studio.post(event, event, respelt, event | {"ts": clock.stamp(0.001)})
    assert ("ts should" in first["warning"]["message"], again) == (
        True,
        [first | {"status": "duplicate"}] * 2,
    )
    assert (other["error"]["code"], Event.objects.count()) == ("SEQUENCE_CONFLICT", 2)


def test_a_heartbeat_takes_any_time_too(studio, clock):
    body = {"ts": clock.stamp(-1).replace(".000Z", "z")}
    answer = studio.http.post("/ingest/v1/heartbeat", body, content_type="application/json").json()
    assert (answer["skewMs"], answer["warning"]["path"]) == (1000, "ts")


@pytest.mark.parametrize(
    ("body", "why"),
    [
        (b'{"v": 1', "it ends too soon"),
        (b'{"v": x}', "it goes wrong after 6 bytes"),
        (b'{"v": "\xe9"}', "it has bytes of another encoding"),
        (b'{"v": ' + b"9" * 5000 + b"}", "it has a number that is too large"),
    ],
    ids=["short", "malformed", "latin-1", "vast"],
)
def test_bad_json_is_refused_in_our_own_words(studio, body, why):
    answer = studio.http.post("/ingest/v1/events", body, content_type="application/json").json()
    assert answer["detail"] == f"The body is not JSON in UTF-8: {why}."

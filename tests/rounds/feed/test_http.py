import json

import pytest
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from common import throttling
from rounds.feed import discovery, stream_status
from rounds.models import Event
from tables.models import SourceToken
from tests.support.api import problem
from tests.support.studio import BANKER_SIX, PLAYER_NINE

LINES = "application/x-ndjson"
CALLS = [("POST", "events"), ("POST", "heartbeat"), ("GET", "streams"), ("POST", "blackjack/BJ1")]


def post(studio, body, content_type="application/json"):
    return studio.http.post("/ingest/v1/events", body, content_type)


def statuses(response):
    return [ack["status"] for ack in response.json()["acks"]]


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def of_size(event, size):
    return json.dumps(event | {"pad": "x" * (size - len(json.dumps(event | {"pad": ""})))})


@pytest.mark.parametrize(("method", "route"), CALLS)
def test_every_call_needs_a_live_source_token_and_its_own_method(studio, alice, clock, method, route):
    url = f"/ingest/v1/{route}"
    assert problem(studio.http.delete(url)) == (405, "METHOD_NOT_ALLOWED")
    SourceToken.end(at=clock(), source=studio.source)
    for client in (Client(), alice.api.http, studio.http):
        assert problem(client.generic(method, url)) == (401, "UNAUTHENTICATED")


def test_a_body_is_one_event_an_array_or_json_lines(studio):
    one, *rest = (json.dumps(studio.event("shoe.start")) for _ in range(5))
    assert statuses(post(studio, one)) == ["accepted"]
    assert statuses(post(studio, f" [{rest[0]},\n{rest[1]}]")) == ["accepted"] * 2
    assert (
        statuses(post(studio, f"\ufeff{rest[2]}\r\n\r\n{rest[3]}\n", f"{LINES}; charset=utf-8"))
        == ["accepted"] * 2
    )
    assert statuses(post(studio, "[]")) == []


def test_each_limit_can_be_reached(studio):
    assert statuses(post(studio, of_size(studio.event("shoe.start"), 128 * 1024))) == ["accepted"]
    assert statuses(post(studio, studio.event("shoe.start", deep=nested(31)))) == ["accepted"]
    assert statuses(post(studio, [studio.event("shoe.start") for _ in range(500)])) == ["accepted"] * 500


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda event: of_size(event, 128 * 1024 + 1), (413, "EVENT_TOO_LARGE")),
        (lambda event: json.dumps(event | {"deep": nested(32)}), (400, "EVENT_TOO_DEEP")),
        (lambda event: "[" * 50_000 + "]" * 50_000, (400, "EVENT_TOO_DEEP")),
        (lambda event: json.dumps(event)[:-1], (400, "INVALID_JSON")),
        (lambda event: '{"v": NaN}', (400, "INVALID_JSON")),
    ],
)
@pytest.mark.parametrize("lines", [False, True])
def test_a_request_past_a_limit_is_refused_whole(studio, spoil, expected, lines):
    good, bad = json.dumps(studio.event("shoe.start")), spoil(studio.event("shoe.start"))
    response = post(studio, f"{good}\n{bad}", LINES) if lines else post(studio, f"[{good},{bad}]")
    assert (problem(response), Event.objects.count()) == (expected, 1)


def test_a_request_holds_at_most_500_events(studio):
    assert (
        problem(post(studio, [{}] * 501))
        == problem(post(studio, "{}\n" * 501, LINES))
        == (413, "TOO_MANY_EVENTS")
    )


def test_json_lines_under_the_wrong_content_type_are_told_the_right_one(studio):
    assert LINES in post(studio, "{}\n{}").json()["detail"]


def test_a_source_has_at_most_a_thousand_tables(studio, clock):
    discovery.discover(studio.source, [f"T{number}" for number in range(998)], now=clock())
    first = {"seq": 1, "prev": 0}
    assert statuses(post(studio, studio.event("shoe.start", table="last", **first))) == ["accepted"]
    assert problem(post(studio, studio.event("shoe.start", table="more", **first))) == (
        422,
        "TOO_MANY_TABLES",
    )


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    cut=st.tuples(st.integers(0, 170), st.integers(0, 3)),
    junk=st.binary(max_size=4)
    | st.sampled_from([b"\\", b"\\ud800", b'"', b"1e999", b"9" * 5000, b"[", b"\n"]),
    kind=st.sampled_from([("application/json", b"%s"), ("application/json", b"[%s]"), (LINES, b"%s\n")]),
)
def test_no_bytes_crash_the_door(studio, cut, junk, kind):
    studio.seq = studio.source_table.inbox.last_seq
    body, (at, length) = json.dumps(studio.event("shoe.start", note="abc")).encode(), cut
    assert post(studio, kind[1] % (body[:at] + junk + body[at + length :]), kind[0]).status_code in (200, 400)
    studio.work()


def test_a_heartbeat_is_answered_with_our_time_and_the_skew(studio, clock):
    assert studio.heartbeat(skew_seconds=0.25) == {"ts": clock.stamp(), "skewMs": 250}
    for body in ({}, {"ts": "2026-02-30T00:00:00.000Z"}, []):
        response = studio.http.post("/ingest/v1/heartbeat", json.dumps(body), "application/json")
        assert problem(response) == (400, "INVALID_REQUEST")


def test_streams_say_where_each_of_the_sources_own_tables_stands(make_studio, studio, monkeypatch):
    make_studio(table="B002", beside=studio, bind=False)
    make_studio(table="Theirs")
    monkeypatch.setattr(stream_status, "LATEST_NOTICES", 1)
    studio.open()
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    studio.result(PLAYER_NINE)
    bound, unbound = studio.http.get("/ingest/v1/streams").json()["streams"]
    [notice] = bound.pop("notices")
    assert bound == {"table": "B001", "lastSeq": 5, "bound": True}
    assert unbound == {"table": "B002", "lastSeq": 1, "bound": False, "notices": []}
    assert list(notice) == ["id", "table", "seq", "code", "message"]
    assert (notice["seq"], notice["code"]) == (5, "REVISION_CONFLICT")


def test_a_sources_tokens_share_its_rate_limit_and_no_other_source_does(
    make_studio, studio, settings, monkeypatch
):
    other = make_studio(table="Theirs")
    second = Client(
        headers={"Authorization": f"Bearer {SourceToken.issue(source=studio.source, now=studio.clock())}"}
    )
    settings.RATE_LIMITS = settings.RATE_LIMITS | {"source": 1}
    monkeypatch.setattr(throttling, "_buckets", throttling.Buckets(10))
    monkeypatch.setattr(throttling.time, "monotonic", lambda: 0)
    assert {studio.http.get("/ingest/v1/streams").status_code for _ in range(throttling.BURST_S)} == {200}
    refused = second.get("/ingest/v1/streams")
    assert (problem(refused), refused["Retry-After"]) == ((429, "RATE_LIMITED"), "1")
    assert other.http.get("/ingest/v1/streams").status_code == 200

import json

import pytest

from rounds.feed import discovery
from rounds.feed.socket_session import SocketSession
from rounds.models import Event
from tests.support.studio import BANKER_SIX, PLAYER_NINE


@pytest.fixture
def say(studio, clock):
    session = SocketSession(studio.token, clock())

    def say(*messages):
        bodies = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in messages]
        replies = session.answer(bodies, clock())
        return [reply.get("status") or reply.get("code") or reply["type"] for reply in replies]

    return say


def test_replies_come_in_the_order_of_what_was_sent(studio, clock, say):
    beat, events = (
        {"type": "heartbeat", "ts": clock.stamp(-1)},
        [studio.event("shoe.start") for _ in range(4)],
    )
    replies = say(events[0], b"{", events[:3], beat, {"type": "heartbeat"}, events[3])
    assert replies == [
        *("accepted", "INVALID_JSON", "duplicate", "accepted", "accepted"),
        *("heartbeat", "INVALID_REQUEST", "accepted"),
    ]
    assert [event.skew_ms for event in Event.objects.order_by("seq")] == [0, 0, 0, 0, 1000]


def test_the_limit_on_events_is_for_one_message(studio, say):
    batches = [[studio.event("shoe.start") for _ in range(size)] for size in (300, 300, 501)]
    assert say(*batches) == ["accepted"] * 600 + ["TOO_MANY_EVENTS"]


def test_a_table_too_many_costs_only_its_own_message(studio, say, monkeypatch):
    monkeypatch.setattr(discovery, "MAX_SOURCE_TABLES", 1)
    event = studio.event("shoe.start")
    assert say(event | {"table": "B002"}, event) == ["TOO_MANY_TABLES", "accepted"]


def test_an_event_whose_type_is_heartbeat_keeps_its_place_in_the_chain(studio, say):
    assert say(studio.event("heartbeat"), studio.event("shoe.start")) == ["ignored", "accepted"]


def test_each_notice_is_told_once_and_only_to_its_source(make_studio, studio, clock):
    other = make_studio(table="Theirs")
    for table in (studio, other):
        table.open()
        table.result(BANKER_SIX)
        table.result(PLAYER_NINE)
    session = SocketSession(studio.token, clock())
    assert [notice.code for notice in session.greeting["streams"][0].notices] == ["REVISION_CONFLICT"]
    for table in (studio, other):
        table.correct(PLAYER_NINE)
    clock.advance(3600)
    assert [(notice["table"], notice["code"]) for notice in session.new_notices(clock())] == [
        ("B001", "CORRECTION_APPLIED")
    ]
    assert session.new_notices(clock()) == []

"""The live socket from the outside: real processes, both embedded and as in production."""

from datetime import UTC, datetime, timedelta

import pytest

from common.times import iso_time
from tests.support.casino import Casino

ROUND = {"shoe": "S1", "round": 1, "roundKey": "S1-1"}
#: For what does not depend on how messages travel between processes.
embedded_only = pytest.mark.parametrize("running", ["embedded"], indirect=True)


def dealer_is(name):
    return lambda message: (message["data"].get("dealer") or {}).get("name") == name


def test_a_state_and_the_messages_after_it_add_up_to_a_fresh_state(casino):
    socket = casino.connect(casino.token)
    table = socket.ask(op="subscribe", table="B1")["data"]
    casino.send("round.open", {"closesAt": iso_time(datetime.now(UTC) + timedelta(seconds=4))}, **ROUND)
    while not table["round"] or table["round"]["status"] == "betting":
        message = socket.next()
        assert (message["table"], message["version"]) == ("B1", table["version"] + 1)
        table |= message["data"]
    assert message["type"] == "round.close"  # which nothing but the schedule has brought about
    fresh = socket.ask(op="subscribe", table="B1")["data"]
    assert table | {"server_time": None} == fresh | {"server_time": None}


@embedded_only
def test_a_follower_hears_of_a_new_multiplier_and_of_losing_its_table(casino):
    socket = casino.connect(casino.token)
    before = socket.ask(op="subscribe", table="B1")["data"]["spots"][0]["max"]
    casino.installation.python(
        "from settlement.models import Currency; Currency.objects.update(multiplier=10)"
    )
    assert socket.next()["data"]["spots"][0]["max"] == 10 * before
    casino.installation.cutcard("setoperator", "Casino", "--set", "tables=none")
    message = socket.next()
    assert (message["code"], message["table"]) == ("NOT_FOUND", "B1")


def test_the_lobby_gains_tables_and_shows_limits_in_each_players_currency(casino):
    casino.installation.python(
        "from settlement.models import Currency; Currency.objects.create(code='TEN', multiplier=10)"
    )
    plain, tenfold = casino.connect(casino.token), casino.connect(casino.add_player("bob", currency="TEN"))
    assert [socket.ask(op="subscribe", lobby=True)["table"] for socket in (plain, tenfold)] == ["B1", "B1"]
    casino.bind("B2")
    first, second = (socket.until(lambda message: message["table"] == "B2") for socket in (plain, tenfold))
    assert second["data"]["spots"][0]["max"] == 10 * first["data"]["spots"][0]["max"]

    plain.connection.send('{"op": "unsubscribe", "lobby": true}')
    plain.ask(op="subscribe", table="B2")
    casino.change_dealer("Ana")
    tenfold.until(dealer_is("Ana"))
    casino.change_dealer("Bo", table="B2")
    assert plain.until(lambda message: message["type"] == "dealer.change")["table"] == "B2"


@embedded_only
def test_a_socket_is_told_what_it_did_wrong(casino):
    for first in ('{"op": "auth", "token": "wrong"}', '{"op": "subscribe", "lobby": true}', "hello"):
        socket = casino.connect()
        socket.connection.send(first)
        assert socket.last_words() == "UNAUTHENTICATED"

    socket = casino.connect(casino.token)
    for mistake in (b"\xff", "[" * 1000, '{"op": "bet"}', '{"op": "subscribe"}', r'{"table": "\ud800"}'):
        socket.connection.send(mistake)
        assert socket.next()["code"] == "INVALID_REQUEST"
    for code in ("B9", "\0", ""):
        assert socket.ask(op="subscribe", table=code)["code"] == "NOT_FOUND"
    assert socket.ask(op="ping") == {"type": "pong"}
    socket.connection.send(" " * 1025)
    assert socket.last_words() == "TOO_LARGE"

    socket = casino.connect(casino.token)
    for _ in range(100):
        socket.connection.send('{"op": "subscribe", "lobby": true}')
    assert socket.last_words() == "RATE_LIMITED"

    socket = casino.connect(casino.token)
    casino.call(casino.key, "DELETE", "operator/players/alice/tokens")
    assert socket.last_words() == "TOKEN_ENDED"
    assert casino.installation.web.stop() == 0
    assert "Traceback" not in casino.installation.web.log


def test_a_follower_who_missed_a_tables_unbinding_is_told(embedded):
    with Casino(embedded) as casino:
        socket = casino.connect(casino.token)
        socket.ask(op="subscribe", table="B1")
        # Embedded, another process has no way to push.
        embedded.cutcard("bindtable", "Studio", "B1", "--code", "B9", "--rebind")
        message = socket.next()
        assert (message["code"], message["table"]) == ("NOT_FOUND", "B1")


def test_every_process_carries_on_after_every_outage(killable_deployment):
    deployment = killable_deployment
    with Casino(deployment) as casino:
        socket = casino.connect(casino.token)
        socket.ask(op="subscribe", table="B1")
        redis, postgres, http = deployment.redis, deployment.postgres, deployment.web.http

        redis.flush()
        casino.change_dealer("Flushed")
        socket.until(dealer_is("Flushed"))

        for fault, cure in [(redis.kill, redis.start), (redis.freeze, redis.thaw)]:
            fault()
            casino.change_dealer(fault.__name__)
            assert http.get("/readyz").status_code == 503
            cure()
            socket.until(dealer_is(fault.__name__))

        for fault, cure in [(postgres.stop, postgres.start), (postgres.freeze, postgres.thaw)]:
            fault()
            answer = http.get(
                "/ingest/v1/streams", headers={"Authorization": f"Bearer {casino.source_token}"}
            )
            assert (answer.status_code, answer.json()["code"]) == (503, "UNAVAILABLE")
            assert http.get("/healthz").status_code == 200
            cure()
            casino.change_dealer(cure.__name__)
            socket.until(dealer_is(cure.__name__))

    assert [process.stop() for process in (deployment.web, deployment.beat, deployment.worker)] == [0, 0, 0]

"""The live socket from the outside: real processes, embedded in one pass and in production in the other."""

import json
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tables.clocks import stamp

ADD_PLAYERS = """
from django.utils import timezone
from settlement import players
from settlement.models import Currency, Operator
operator, now = Operator.objects.create(name="Casino"), timezone.now()
for currency in Currency.objects.get(pk="FUN"), Currency.objects.create(code="TEN", multiplier=10):
    player, _ = players.register(operator, external_id=currency.pk, currency=currency, now=now)
    print(players.issue_token(player, now=now)[0])
"""
REVOKE_TOKENS = """
from django.utils import timezone
from settlement.models import PlayerToken
PlayerToken.end(at=timezone.now())
"""
INFO = {
    "name": "One",
    "game": "baccarat",
    "capabilities": {"cardByCard": True, "countdown": True, "snapshot": True},
}
ROUND = {"shoe": "S1", "round": 1, "roundKey": "S1-1"}


class Socket:
    def __init__(self, connection):
        self.connection = connection

    def ask(self, **message):
        self.connection.send(json.dumps(message))
        return self.next()

    def next(self):
        return json.loads(self.connection.recv(timeout=60))

    def until(self, condition):
        while not condition(message := self.next()):
            pass
        return message

    def last_words(self):
        messages = []
        with pytest.raises(ConnectionClosed):
            messages.extend(iter(self.next, None))
        return messages[-1]["code"]


class Casino(ExitStack):
    """A source whose table B1 is bound, and two players' tokens."""

    def __init__(self, installation):
        super().__init__()
        self.installation, self.seqs = installation, {}
        self.source_token = installation.cutcard("addsource", "Studio")
        self.token, self.tenfold_token = installation.python(ADD_PLAYERS).split()
        self.bind("B1")

    def bind(self, table):
        self.send("table.info", INFO, table=table)
        self.installation.cutcard("bindtable", "Studio", table)

    def send(self, type, data, table="B1", **envelope):
        seq = self.seqs[table] = self.seqs.get(table, 0) + 1
        event = {"v": 1, "type": type, "table": table, "game": "baccarat", "seq": seq, "prev": seq - 1}
        event |= {"ts": stamp(datetime.now(UTC)), "data": data, **envelope}
        headers = {"Authorization": f"Bearer {self.source_token}"}
        response = self.installation.web.http.post("/ingest/v1/events", json=event, headers=headers)
        assert [ack["status"] for ack in response.json()["acks"]] == ["accepted"]

    def change_dealer(self, name, table="B1"):
        self.send("dealer.change", {"dealer": {"id": name, "name": name}}, table)

    def connect(self, token=None):
        socket = Socket(self.enter_context(connect(f"{self.installation.web.ws_url}/ws/v1/live", proxy=None)))
        if token:
            assert socket.ask(op="auth", token=token) == {"type": "ready"}
        return socket


def dealer_is(name):
    return lambda message: (message["data"].get("dealer") or {}).get("name") == name


@pytest.fixture
def casino(running):
    with Casino(running) as casino:
        yield casino


def test_a_state_and_the_messages_after_it_add_up_to_a_fresh_state(casino):
    socket = casino.connect(casino.token)
    table = socket.ask(op="subscribe", table="B1")["data"]
    casino.send("round.open", {"closesAt": stamp(datetime.now(UTC) + timedelta(seconds=4))}, **ROUND)
    while not table["round"] or table["round"]["status"] == "betting":
        message = socket.next()
        assert (message["table"], message["version"]) == ("B1", table["version"] + 1)
        table |= message["data"]
    assert message["type"] == "round.close"  # which nothing but the schedule has brought about
    fresh = socket.ask(op="subscribe", table="B1")["data"]
    assert table | {"server_time": None} == fresh | {"server_time": None}


def test_the_lobby_gains_tables_and_shows_limits_in_each_players_currency(casino):
    plain, tenfold = casino.connect(casino.token), casino.connect(casino.tenfold_token)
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
    socket.connection.send(" " * 1025)
    assert socket.last_words() == "TOO_LARGE"

    socket = casino.connect(casino.token)
    for _ in range(100):
        socket.connection.send('{"op": "subscribe", "lobby": true}')
    assert socket.last_words() == "RATE_LIMITED"

    socket = casino.connect(casino.token)
    casino.installation.python(REVOKE_TOKENS)
    assert socket.last_words() == "TOKEN_ENDED"
    assert casino.installation.web.stop() == 0
    assert "Traceback" not in casino.installation.web.log


def test_every_process_carries_on_after_every_outage(deployment):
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

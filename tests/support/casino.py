"""A studio, an operator and its players at a real server. They use only commands, HTTP and the socket."""

import json
import uuid
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from common.times import iso_time
from tests.support.servers import wait_for
from tests.support.studio import result_of

CAPABILITIES = {"cardByCard": True, "countdown": True, "snapshot": True}
#: Two commands in one process, because starting one is most of what a command costs.
SIGN_UP = """
from django.core.management import call_command
call_command("addsource", "Studio", "--trust", "{trust}")
call_command("addoperator", "Casino")
"""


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
    """A source whose baccarat table B1 is bound, an operator's `key`, and alice's `token`, with 1,000.00."""

    def __init__(self, installation, *, trust="manual"):
        super().__init__()
        self.installation, self.http = installation, installation.web.http
        self.seqs, self.games, self.numbers = {}, {}, {}
        self.source_token, self.key = installation.python(SIGN_UP.format(trust=trust)).split()
        self.token = self.add_player("alice")
        self.bind("B1")

    def request(self, token, method, route, body):
        headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": str(uuid.uuid4())}
        return self.http.request(method, f"/api/v1/{route}", json=body, headers=headers)

    def call(self, token, method, route, body=None):
        response = self.request(token, method, route, body)
        assert response.is_success, response.text
        return response.content and response.json()

    def refusal(self, route, body):
        """The code that alice's post is refused with."""
        return self.request(self.token, "POST", route, body).json()["code"]

    def read(self, route):
        return self.call(self.token, "GET", route)

    def add_player(self, name, currency="FUN"):
        self.call(self.key, "POST", "operator/players", {"external_id": name, "currency": currency})
        self.call(self.key, "POST", f"operator/players/{name}/transfers", {"amount": 100_000})
        return self.call(self.key, "POST", f"operator/players/{name}/tokens")["token"]

    def connect(self, token=None):
        socket = Socket(self.enter_context(connect(f"{self.installation.web.ws_url}/ws/v1/live", proxy=None)))
        if token:
            assert socket.ask(op="auth", token=token) == {"type": "ready"}
        return socket

    def bind(self, table, game="baccarat", **info):
        """Bind a table with no margin, so that a test need not wait between a bet and the first card."""
        self.games[table] = game
        self.announce(table, **info)
        self.installation.cutcard("bindtable", "Studio", table, "--set", "margin_ms=0")

    def announce(self, table="B1", **info):
        info = {"name": table, "game": self.games[table], "capabilities": CAPABILITIES} | info
        self.send("table.info", info, table)

    def send(self, type, data, table="B1", **envelope):
        seq = self.seqs[table] = self.seqs.get(table, 0) + 1
        event = {"v": 1, "type": type, "table": table, "game": self.games[table], "seq": seq, "prev": seq - 1}
        event |= {"ts": iso_time(datetime.now(UTC)), "data": data, **envelope}
        headers = {"Authorization": f"Bearer {self.source_token}"}
        response = self.http.post("/ingest/v1/events", json=event, headers=headers)
        assert [ack["status"] for ack in response.json()["acks"]] == ["accepted"], response.text

    def change_dealer(self, name, table="B1"):
        self.send("dealer.change", {"dealer": {"id": name, "name": name}}, table)

    def play(self, type, data, table="B1"):
        """Send an event about the table's latest round."""
        number = self.numbers[table]
        self.send(type, data, table, shoe="S1", round=number, roundKey=f"{table}-{number}")

    def open(self, table="B1", seconds=60, **data):
        """Open the next round, and return its id once it takes bets."""
        number = self.numbers[table] = self.numbers.get(table, 0) + 1
        closes_at = iso_time(datetime.now(UTC) + timedelta(seconds=seconds))
        self.play("round.open", {"closesAt": closes_at} | data, table)
        wait_for(lambda: (self.read(f"tables/{table}")["round"] or {}).get("number") == number)
        return self.read(f"tables/{table}")["round"]["id"]

    def result(self, cards, table="B1", rev=1):
        data = {"rev": rev, "complete": True, "result": result_of(cards, self.games[table])}
        self.play(*(("round.result", data) if rev == 1 else ("round.correct", data | {"reason": "-"})), table)


@pytest.fixture
def casino(running):
    with Casino(running) as casino:
        yield casino

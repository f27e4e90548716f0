"""Players who bet and watch through whatever happens, and all that they were told."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from uuid import uuid4

import httpx
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from tests.system.chaos.model import SPOTS
from tests.system.chaos.studio import TABLES

FUNDS = 10_000_000


@dataclass
class Slip:
    key: str
    table: str
    round_key: str
    first_sent_at: float
    #: The bets if it was accepted, or else the code of its refusal.
    bets: list | None
    refusal: str | None


class Player:
    def __init__(self, name, cluster, transport, rng, round_ids):
        self.name, self.rng, self.round_ids = name, rng, round_ids
        self.http = httpx.Client(base_url=f"{cluster.webs[0].url}/api/v1/", transport=transport)
        self.slips, self.paid_in = [], 0
        self.join(cluster)

    def join(self, cluster):
        self.register(cluster.key)
        self.transfer(FUNDS)

    def register(self, key):
        self.operator_key = key
        self.post_with_retries(key, "operator/players", {"external_id": self.name, "currency": "FUN"})
        self.token = self.post_with_retries(key, f"operator/players/{self.name}/tokens", {})["token"]

    def post_with_retries(self, token, route, body=None, key=""):
        """Send the same request until the answer is a plain yes or no."""
        headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": key}
        while True:
            with suppress(httpx.TransportError):
                response = self.http.request(
                    "GET" if body is None else "POST", route, json=body, headers=headers
                )
                if not response.is_server_error:
                    return response.json()
            time.sleep(0.1)

    def transfer(self, amount):
        route = f"operator/players/{self.name}/transfers"
        if "id" in self.post_with_retries(self.operator_key, route, {"amount": amount}, uuid4().hex):
            self.paid_in += amount

    def bet(self, table, round_key):
        spots = self.rng.sample(SPOTS[TABLES[table]], self.rng.randint(1, 2))
        wagers = [{"spot": spot, "stake": self.rng.randint(100, 999)} for spot in spots]
        key, sent_at = uuid4().hex, time.time()
        answer = self.post_with_retries(
            self.token, "bets", {"round": self.round_ids[round_key], "bets": wagers}, key
        )
        self.slips.append(Slip(key, table, round_key, sent_at, answer.get("bets"), answer.get("code")))

    def run(self, stop):
        while not stop.wait(self.rng.uniform(0, 0.4)):
            table = self.post_with_retries(self.token, f"tables/{self.rng.choice(list(TABLES))}")
            if (round_ := table["round"]) and round_["status"] == "betting":
                self.round_ids[round_["key"]] = round_["id"]
                self.bet(table["code"], round_["key"])
            elif self.rng.random() < 0.1:
                self.between_rounds()

    def between_rounds(self):
        self.transfer(self.rng.choice([-500, 700]))


class SeamlessPlayer(Player):
    """Their operator holds their money. While its wallet is unavailable, they send the same slip again."""

    def join(self, cluster):
        self.register(cluster.seamless_key)
        cluster.wallet.open_account(self.name, FUNDS)
        self.paid_in = FUNDS

    def shown_balance(self):
        return self.post_with_retries(self.token, "me")["balance"]

    def between_rounds(self):
        self.shown_balance()


class Cheat(Player):
    """Bets the moment that the studio has its ack for a close or a card."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.tips = SimpleQueue()

    def run(self, stop):
        while not stop.is_set():
            with suppress(Empty):
                table, round_key = self.tips.get(timeout=0.2)
                if round_key in self.round_ids:
                    self.bet(table, round_key)


class Watcher:
    """Keeps a copy of the lobby from the socket alone, as the docs tell a client to."""

    def __init__(self, cluster, token, rng):
        self.cluster, self.token, self.rng = cluster, token, rng
        self.tables = {}

    def run(self, stop):
        while not stop.wait(0.2):
            url = f"{self.rng.choice(self.cluster.webs).ws_url}/ws/v1/live"
            with suppress(OSError, WebSocketException), connect(url, proxy=None, close_timeout=1) as socket:
                socket.send(json.dumps({"op": "auth", "token": self.token}))
                socket.send(json.dumps({"op": "subscribe", "lobby": True}))
                while not stop.is_set():
                    with suppress(TimeoutError):
                        self.hear(json.loads(socket.recv(0.2)), socket)

    def hear(self, message, socket):
        code = message.get("table")
        if message["type"] == "table.state":
            self.tables[code] = message["data"]
        elif code and message["version"] == self.tables[code]["version"] + 1:
            self.tables[code] |= {
                name: message["data"][name] for name in message["data"].keys() & self.tables[code]
            }
        elif code:
            socket.send(json.dumps({"op": "subscribe", "table": code}))

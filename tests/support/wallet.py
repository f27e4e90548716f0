"""An operator's wallet in the test's own process, so that a seamless test reads as a story.

sam = wallet.player("sam")
sam.bet(banker=1000)
studio.result(BANKER_SIX)
wallet.deliver()
assert wallet.balances["sam"] == 100_950
"""

import json
from collections import defaultdict

import httpx
import pytest
from asgiref.sync import async_to_sync
from standardwebhooks import Webhook

from settlement import operator_settings
from settlement.models import Operator
from settlement.wallets import balances, client
from settlement.wallets.sender import Sender
from tests.support import bus
from tests.support.api import in_thread
from tests.support.studio import Bettor


def answer(status, body):
    """A response that has not been read yet. A body of bytes goes as it is, and any other as JSON."""
    return httpx.Response(
        status, stream=httpx.ByteStream(body if isinstance(body, bytes) else json.dumps(body).encode())
    )


class FakeWallet:
    """Follows the rules, except for the calls named in `faults`.

    A fault is a response, an exception to raise, or an async function of the body that returns a response. It
    stays until it is deleted, and the wallet does not apply that call unless the function calls `apply`.
    """

    def __init__(self, studio, name="Seamless"):
        self.studio = studio
        self.operator = Operator.objects.create(name=name)
        changes = {"wallet_url": "https://wallet.example/cutcard"}
        self.secret = operator_settings.configure(self.operator, changes, act=studio.act())
        self.balances = defaultdict(lambda: 100_000)
        self.received, self.applied, self.faults = [], {}, {}
        self.sender = Sender(in_thread)

    def player(self, name):
        return Bettor(self.studio, name, funds=0, operator=self.operator.name)

    def calls(self, name):
        return [body for each, body in self.received if each == name]

    def pass_a_second(self):
        """Each request here has an event loop of its own, whose timers end with it."""
        self.studio.clock.advance(1)
        balances._questions.clear()

    def deliver(self):
        """Send the outbox until nothing more is due."""
        before = None
        while before != len(self.received):
            before = len(self.received)
            async_to_sync(self.turn)()
        bus.commit()

    async def turn(self):
        await self.sender.turn()
        await self.sender.finish()

    async def handle(self, request):
        name = request.url.path.removeprefix("/cutcard/")
        body = Webhook(self.secret).verify(request.content, dict(request.headers))
        self.received.append((name, body))
        fault = self.faults.get(name)
        if isinstance(fault, Exception):
            raise fault
        if isinstance(fault, httpx.Response):
            return httpx.Response(fault.status_code, headers=fault.headers, stream=fault.stream)
        return await fault(body) if fault else self.apply(name, body)

    def apply(self, name, body):
        player, amount = body["external_id"], body.get("amount", 0)
        if body["id"] not in self.applied:
            if name == "rollback":
                amount = -self.applied.setdefault(body["debit"], 0)
            elif name == "debit":
                amount = -amount
                if self.balances[player] + amount < 0:
                    return answer(402, {"code": "INSUFFICIENT_FUNDS"})
            self.applied[body["id"]] = amount
            self.balances[player] += amount
        return answer(200, {"balance": self.balances[player]})


@pytest.fixture
def wallet(studio, monkeypatch):
    wallet = FakeWallet(studio)
    monkeypatch.setattr(client, "new_transport", lambda: httpx.MockTransport(wallet.handle))
    monkeypatch.setattr(balances, "_questions", {})
    client.for_players.cache_clear()
    return wallet

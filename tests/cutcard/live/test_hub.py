import asyncio
import gc
import json
from contextlib import suppress

import msgspec
import pytest
from asgiref.sync import async_to_sync, sync_to_async

from cutcard.live import hub as hub_module
from cutcard.live.bus import LocalBus
from cutcard.live.client_outbox import Client
from cutcard.live.hub import Hub
from rounds import binding
from settlement import players
from settlement.models import LimitSet, Operator
from tests.support import bus
from tests.support.studio import Bettor


@pytest.mark.parametrize("payload", [b'{"type": "card", "version": 1}', b"unreadable"])
async def test_garbage_is_collected_again_once_a_broadcast_is_written(payload):
    with suppress(msgspec.DecodeError):
        Hub().deliver([("table:B1", payload)])
    assert not gc.isenabled()
    await asyncio.sleep(0)
    assert gc.isenabled()


class Sockets:
    """A hub whose checks run only when a test says so."""

    def __init__(self, *bettors):
        self.hub, self.clients = Hub(), [Client(None) for _ in bettors]
        for client, bettor in zip(self.clients, bettors, strict=True):
            session = players.authenticate(bettor.token, bettor.studio.clock())
            async_to_sync(self.hub.add_client)(client, session)
        bus.commit()
        bus.published.clear()

    def deliver(self):
        bus.commit()
        for topic, message in bus.published:
            self.hub.deliver_to_table(topic.removeprefix("table:"), msgspec.json.encode(message))
        bus.published.clear()
        return self.heard()

    def check(self):
        async_to_sync(self.hub.refresh_access)()
        async_to_sync(self.hub.repair_tables)()
        return self.heard()

    def heard(self):
        """What each client has been sent since last time."""
        self.last = [
            [json.loads(client.outbox.get_nowait()) for _ in range(client.outbox.qsize())]
            for client in self.clients
        ]
        return [[f"{each['table']} {each.get('code', each['type'])}" for each in own] for own in self.last]


def test_open_sockets_gain_and_lose_tables_and_limits_as_staff_change_them(
    studio, make_studio, alice, monkeypatch
):
    monkeypatch.setattr(hub_module, "IN_FLIGHT_S", 0)
    monkeypatch.setattr(hub_module, "bus", LocalBus())
    # Channels' own would close the connection that holds the test's transaction.
    monkeypatch.setattr(hub_module, "database_sync_to_async", sync_to_async)
    eve = Bettor(studio, "eve", operator="Rival")
    casino = Operator.objects.filter(name="Casino")
    sockets = Sockets(alice, eve)
    hub, (alices, eves) = sockets.hub, sockets.clients
    for client in sockets.clients:
        async_to_sync(hub.follow_lobby)(client)
    assert sockets.heard() == [["B001 table.state"]] * 2

    vip = make_studio(table="VIP", beside=studio, bind=False)
    binding.bind(vip.source_table, code="VIP", private=True, act=vip.act())
    vip.open()
    assert sockets.deliver() == sockets.check() == [[], []]
    async_to_sync(hub.follow)(eves, "VIP")
    assert sockets.heard() == [[], ["VIP NOT_FOUND"]]

    casino.update(tables=["VIP", "B001"])
    assert sockets.check() == [["B001 table.state", "VIP table.state"], []]
    vip.close()
    assert sockets.deliver() == [["VIP round.close"], []]

    binding.configure(studio.table, {}, private=True, act=studio.act())
    studio.new_shoe()
    assert sockets.deliver() == [["B001 table.state", "B001 shoe.start"], []]  # before any check has run
    assert sockets.check() == [[], ["B001 NOT_FOUND"]]

    LimitSet.objects.create(
        operator=casino.get(), currency_id="FUN", name="low", min=1, max=900, is_default=True
    )
    casino.update(tables=["VIP"])
    assert sockets.check() == [["B001 NOT_FOUND", "VIP table.state"], []]
    assert sockets.last[0][1]["data"] == alice.api.read("tables/VIP")
    assert sockets.last[0][1]["data"]["chips"] == [100, 500]

    casino.update(tables=[])
    async_to_sync(hub.follow)(alices, "VIP")  # which does not wait for a check
    vip.card("P1", "2C")
    assert sockets.deliver() == [["VIP NOT_FOUND"], []]
    binding.configure(studio.table, {}, private=False, act=studio.act())
    assert sockets.deliver() == [["B001 table.state"]] * 2

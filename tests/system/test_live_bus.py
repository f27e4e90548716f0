import asyncio

import pytest

from cutcard.live.bus import LocalBus, RedisBus
from tests.support.servers import Redis


class Listener:
    def __init__(self):
        self.messages = asyncio.Queue()
        self.subscriptions = asyncio.Semaphore(0)

    def deliver(self, messages):
        for message in messages:
            self.messages.put_nowait(message)

    def player_ids(self):
        return [1, 2]


@pytest.fixture
def redis():
    with Redis() as redis:
        yield redis


@pytest.fixture(params=["local", pytest.param("redis", marks=pytest.mark.postgres)])
def bus(request):
    return LocalBus() if request.param == "local" else RedisBus(request.getfixturevalue("redis").url())


@pytest.fixture
async def listener(bus):
    listener = Listener()
    listening = asyncio.create_task(bus.listen(listener, listener.subscriptions.release))
    await listener.subscriptions.acquire()
    yield listener
    listening.cancel()
    await asyncio.wait([listening])


async def test_a_big_batch_from_another_thread_arrives_in_order(bus, listener):
    messages = [(f"player:{number}", b"{}") for number in range(2500)]
    await asyncio.to_thread(bus.publish, messages)
    assert [await listener.messages.get() for _ in messages] == messages


async def test_only_connected_players_are_listening(bus, listener):
    await bus.announce(listener.player_ids())
    assert bus.listening(iter(range(2, 2500))) == {2}


def test_bettors_are_not_even_read_when_nobody_is_connected(bus):
    bettors = iter([1, 2])
    assert bus.listening(bettors) == set()
    assert list(bettors) == [1, 2]


@pytest.mark.postgres
@pytest.mark.parametrize("bus", ["redis"], indirect=True)
@pytest.mark.parametrize(("fault", "cure"), [("kill", "start"), ("freeze", "thaw")])
async def test_an_outage_raises_nothing_and_the_listener_is_told_when_it_is_over(
    redis, bus, listener, fault, cure, monkeypatch
):
    gave_up = asyncio.Event()

    async def ping(pubsub):
        answer = await RedisBus.ping(pubsub)
        if not answer:
            gave_up.set()
        return answer

    monkeypatch.setattr(bus, "ping", ping)
    getattr(redis, fault)()
    bus.publish([("table:B1", b"lost")])
    assert bus.listening([1]) == set()
    if fault == "freeze":
        await gave_up.wait()
    getattr(redis, cure)()
    await listener.subscriptions.acquire()
    while bus.backing_off:
        await asyncio.sleep(0.05)
    bus.publish([("table:B1", b"after")])
    while await listener.messages.get() != ("table:B1", b"after"):
        pass


@pytest.mark.postgres
@pytest.mark.parametrize("bus", ["redis"], indirect=True)
async def test_an_unreadable_message_is_logged_and_the_next_one_arrives(bus, listener, caplog):
    bus.redis.publish(bus.channel, "hello")
    await listener.subscriptions.acquire()
    bus.publish([("table:B1", b"after")])
    assert await listener.messages.get() == ("table:B1", b"after")
    assert "will start again" in caplog.text

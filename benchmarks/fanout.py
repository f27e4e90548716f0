"""One card to 5,000 sockets, from posting it until the last has it."""

import asyncio
import time
from collections import Counter
from statistics import median

from benchmarks import clients
from benchmarks.baselines.site import Site
from benchmarks.report import Row, progress, require
from benchmarks.rig import Rig
from benchmarks.studio import CARDS, Dealer
from tests.support.servers import Postgres, Redis

SOCKETS, JOINING_AT_ONCE = 5_000, 100


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with Rig(postgres, redis, players=SOCKETS) as rig:
        await rig.open_round()
        ours_s = await _deal(rig.port, rig.token, rig.dealers[0])
    with Site(postgres, redis) as site:
        theirs_s = await _deal(site.serve(worker=True), "token-1", Dealer("B0000"))
    against = "group_send on channels-redis"
    return [Row("fanout", ours_s * 1000, theirs_s * 1000, "ms", against, at_least=10, inverse=True)]


async def _deal(port: int, token: str, dealer: Dealer) -> float:
    """The median over a round's cards."""
    heard: Counter[bytes] = Counter()

    def hear(message: bytes) -> None:
        heard[message.split(b'"', 4)[3]] += 1

    def all_subscribed() -> bool:
        return heard[b"table.state"] >= len(sockets)

    progress(f"Opening {SOCKETS:,} sockets")
    sockets: list[clients.Socket] = []
    subscribe = {"op": "subscribe", "table": dealer.table}
    while len(sockets) < SOCKETS:
        auths = ({"op": "auth", "token": f"token-{len(sockets) + n + 1}"} for n in range(JOINING_AT_ONCE))
        sockets += await asyncio.gather(*(clients.Socket.open(port, hear, auth, subscribe) for auth in auths))
        await clients.until(all_subscribed, "the sockets to subscribe")

    await clients.call(port, clients.post("/ingest/v1/events", token, dealer.close()))
    await clients.until(lambda: heard[b"round.close"] == SOCKETS, "every socket to hear the close")
    times_s = []
    for pos in CARDS:
        await asyncio.sleep(0.3)
        heard.clear()
        started = time.perf_counter()
        await clients.call(port, clients.post("/ingest/v1/events", token, dealer.card(pos)))
        await clients.until(lambda: heard[b"card"] == SOCKETS, "every socket to hear the card")
        times_s.append(time.perf_counter() - started)
        progress(f"All had the card in {times_s[-1] * 1000:.0f} ms")
    require(not any(socket.transport.is_closing() for socket in sockets), "a socket was dropped")
    for socket in sockets:
        socket.transport.close()
    return median(times_s)

"""Measures the time from posting one card until the last of 5,000 sockets has it."""

import asyncio
import os
import time
from collections import Counter
from statistics import median

from benchmarks import clients
from benchmarks.baselines.site import Site
from benchmarks.report import Row, progress, require
from benchmarks.rig import Rig
from benchmarks.studio import CARDS, Dealer
from cutcard.simulator.steps import Event
from tests.support.servers import Postgres, Redis

SOCKETS, JOINING_AT_ONCE = 5_000, 100


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with Rig(postgres, redis, players=SOCKETS) as rig:
        ours_s = await _deal(rig.port, rig.token, rig.dealers[0], rounds=3)
    with Site(postgres, redis) as site:
        theirs_s = await _deal(site.serve(worker=True), "token-1", Dealer("B0000"), rounds=1)
    against = "group_send on channels-redis"
    return [Row("fanout", ours_s * 1000, theirs_s * 1000, "ms", against, at_least=10, inverse=True)]


async def _deal(port: int, token: str, dealer: Dealer, *, rounds: int) -> float:
    """Deal some rounds, and return the median seconds that a card takes to reach every socket."""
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

    async def deal(event: Event) -> float:
        await asyncio.sleep(0.1)
        heard.clear()
        started, kind = time.perf_counter(), event["type"].encode()
        await clients.call(port, clients.post("/ingest/v1/events", token, event))
        await clients.until(lambda: heard[kind] == SOCKETS, f"every socket to hear the {event['type']}")
        return time.perf_counter() - started

    # Otherwise each write to a socket would preempt the server to run us, which a remote player cannot do.
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    times_s = []
    for _ in range(rounds):
        await deal(dealer.open())
        await deal(dealer.close())
        times_s += [await deal(dealer.card(pos)) for pos in CARDS]
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    progress(f"All had each card in {', '.join(f'{seconds * 1000:.0f}' for seconds in times_s)} ms")
    require(not any(socket.transport.is_closing() for socket in sockets), "a socket was dropped")
    for socket in sockets:
        socket.transport.close()
    return median(times_s)

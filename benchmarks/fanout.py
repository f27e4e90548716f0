"""One card to 5,000 sockets, from posting it until the last has it."""

import asyncio
import os
import time
from collections import Counter
from itertools import product
from statistics import median

from benchmarks import clients
from benchmarks.baselines.site import Site
from benchmarks.report import Row, progress, require
from benchmarks.rig import Rig
from benchmarks.studio import CARDS, Dealer
from cutcard.studio.steps import Event
from tests.support.servers import Postgres, Redis

SOCKETS, JOINING_AT_ONCE = 5_000, 100
ROUNDS = 2


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with Rig(postgres, redis, players=SOCKETS) as rig:
        with Site(postgres, redis) as site:
            crowds = [
                Crowd(rig.port, rig.token, rig.dealers[0]),
                Crowd(site.serve(worker=True), "token-1", Dealer("B0000")),
            ]
            for crowd in crowds:
                await crowd.gather()
            # Or each write to a socket would stop its server to wake us, as no remote player can.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            site.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
            for _ in range(ROUNDS):
                for crowd in crowds:
                    await crowd.hear(crowd.dealer.open())
                    await crowd.hear(crowd.dealer.close())
                for pos, crowd in product(CARDS, crowds):
                    crowd.times_s.append(await crowd.hear(crowd.dealer.card(pos)))
            for crowd in crowds:
                crowd.leave()
    ours_ms, their_ms = (1000 * median(crowd.times_s) for crowd in crowds)
    return [Row("fanout", ours_ms, their_ms, "ms", "group_send on channels-redis", at_least=10, inverse=True)]


class Crowd:
    """The sockets at one table."""

    def __init__(self, port: int, token: str, dealer: Dealer) -> None:
        self.port, self.token, self.dealer = port, token, dealer
        self.sockets: list[clients.Socket] = []
        self.heard: Counter[bytes] = Counter()
        self.times_s: list[float] = []

    async def gather(self) -> None:
        progress(f"Opening {SOCKETS:,} sockets")
        for first in range(1, SOCKETS, JOINING_AT_ONCE):
            self.sockets += await asyncio.gather(*map(self._join, range(first, first + JOINING_AT_ONCE)))
            await clients.until(lambda: self.heard[b"table.state"] >= len(self.sockets), "their states")

    async def hear(self, event: Event) -> float:
        await asyncio.sleep(0.1)
        self.heard.clear()
        started, kind = time.perf_counter(), event["type"].encode()
        await clients.call(self.port, clients.post("/ingest/v1/events", self.token, event))
        await clients.until(lambda: self.heard[kind] == SOCKETS, f"every socket to hear the {event['type']}")
        return time.perf_counter() - started

    def leave(self) -> None:
        progress(f"All had each card in {', '.join(f'{seconds * 1000:.0f}' for seconds in self.times_s)} ms")
        require(not any(socket.transport.is_closing() for socket in self.sockets), "a socket was dropped")
        for socket in self.sockets:
            socket.transport.close()

    async def _join(self, player: int) -> clients.Socket:
        auth = {"op": "auth", "token": f"token-{player}"}
        subscribe = {"op": "subscribe", "table": self.dealer.table}
        return await clients.Socket.open(self.port, self._count, auth, subscribe)

    def _count(self, message: bytes) -> None:
        self.heard[message.split(b'"', 4)[3]] += 1

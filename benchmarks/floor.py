"""Runs many tables at real pace. Raise BENCH_TABLES until it fails, to find a machine's capacity."""

import asyncio
import json
import os
import time
from collections import defaultdict

from benchmarks import clients
from benchmarks.report import Row, VoidError, progress, require
from benchmarks.rig import Rig
from benchmarks.studio import CARDS, Dealer
from cutcard.simulator.steps import Event
from tests.support.servers import Postgres, Redis

TABLES = int(os.environ.get("BENCH_TABLES", "150"))
PLAYERS_PER_TABLE = 10
ROUND_S, BETTING_S, CARD_S = 30, 15, 2
#: The run passes if 99 in 100 events reach players this soon.
IN_TIME_MS = 1000


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with Rig(postgres, redis, tables=TABLES, players=TABLES * PLAYERS_PER_TABLE) as rig:
        late_ms = await Floor(rig).play()
        await rig.audit()
    return [Row(f"tables_{TABLES}", late_ms, IN_TIME_MS, "ms", "the most for p99, post to push", at_most=1)]


class Floor:
    """Tables that deal a round every 30 seconds, one request an event, each to its own players."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.messages: defaultdict[str, asyncio.Queue[dict]] = defaultdict(asyncio.Queue)
        #: When each event was posted, and how long it took to come back.
        self.delays: list[tuple[float, float]] = []

    async def play(self) -> float:
        """Play, and return the p99 delay in milliseconds for the period when every table is playing."""
        progress(f"{TABLES:,} tables at real pace, with {PLAYERS_PER_TABLE} connected players each")
        for number, dealer in enumerate(self.rig.dealers):
            await asyncio.gather(*(self._sit(player, dealer) for player in self._players(number)))
        started = time.perf_counter()
        await asyncio.gather(*(self._deal(number, dealer) for number, dealer in enumerate(self.rig.dealers)))
        bets = self.rig.one("SELECT COUNT(*) FROM settlement_bet")
        require(bets == 2 * TABLES * PLAYERS_PER_TABLE, "bets are missing")
        return 1000 * clients.p99(
            [delay for at, delay in self.delays if ROUND_S <= at - started <= 2 * ROUND_S]
        )

    def _players(self, number: int) -> range:
        return range(number * PLAYERS_PER_TABLE + 1, (number + 1) * PLAYERS_PER_TABLE + 1)

    async def _sit(self, player: int, dealer: Dealer) -> None:
        seated = asyncio.Event()

        def hear(message: bytes) -> None:
            if message.startswith(b'{"type":"table.state"'):
                seated.set()
            elif player % PLAYERS_PER_TABLE == 0:
                self.messages[dealer.table].put_nowait(json.loads(message))

        auth, subscribe = (
            {"op": "auth", "token": f"token-{player}"},
            {"op": "subscribe", "table": dealer.table},
        )
        await clients.Socket.open(self.rig.port, hear, auth, subscribe)
        await seated.wait()

    async def _deal(self, number: int, dealer: Dealer) -> None:
        """Deal two rounds. Tables start at different times, and all play from second 30 to second 60."""
        studio, players = [await clients.Connection.open(self.rig.port) for _ in range(2)]
        due = time.perf_counter() + ROUND_S * number / TABLES

        async def wait(seconds: float) -> None:
            nonlocal due
            due += seconds
            await asyncio.sleep(due - time.perf_counter())

        async def send(event: Event) -> dict:
            await studio.call(clients.post("/ingest/v1/events", self.rig.token, event))
            try:
                async with asyncio.timeout(ROUND_S):
                    while (message := await self.messages[dealer.table].get())["type"] != event["type"]:
                        pass
            except TimeoutError:  # a web process that is behind sends a fresh state in its place
                raise VoidError("the floor fell behind, and an event was not pushed") from None
            self.delays.append((due, time.perf_counter() - due))  # from when it should have been sent
            return message

        for pause_s in (0, ROUND_S - BETTING_S - CARD_S * (len(CARDS) + 1)):
            await wait(pause_s)
            opened = await send(dealer.open())
            for slip in self.rig.slips(opened["data"]["round"]["id"], self._players(number)):
                await wait(BETTING_S / PLAYERS_PER_TABLE)
                await players.call(slip)
            await send(dealer.close())
            for pos in [*CARDS, None]:
                await wait(CARD_S)
                await send(dealer.card(pos) if pos else dealer.result())

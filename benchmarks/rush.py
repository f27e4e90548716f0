"""Measures a rush: what it costs the feed's acks, and how many slips are still accepted."""

import asyncio
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import median

from benchmarks import bet, clients, crowd
from benchmarks.report import Row, progress, require
from benchmarks.rig import Rig
from tests.support.servers import Postgres, Redis

PLAYERS, AT_ONCE, TABLES, TURNS = 10_000, 3_000, 6, 5
#: The closes of a turn, one for each table, are this far apart.
APART_S = 0.1
OVERLOAD, OVERLOAD_S = 5, 4


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with Rig(postgres, redis, tables=TABLES, players=PLAYERS) as rig:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rush = Rush(rig, process)
            rows = [await rush.goodput(), *await rush.acks()]
        require(
            rig.one("SELECT COUNT(*) FROM settlement_bet") == rush.accepted, "a bet has no receipt, or no row"
        )
        await rig.audit(late_bets=True)
    return rows


class Rush:
    def __init__(self, rig: Rig, process: ProcessPoolExecutor) -> None:
        self.rig = rig
        self.process = process
        self.accepted = 0

    async def goodput(self) -> Row:
        steady, accepted, seconds = [], 0, 0.0
        await self.steady(range(1, bet.WARM_UP + 1))
        for turn in range(3):
            progress(f"Slips at {OVERLOAD} times the capacity: {turn + 1} of 3")
            steady.append(await self.steady(range(1, AT_ONCE + 1)))
            rate = OVERLOAD * steady[-1].rate
            round_id = await self.rig.open_round()
            slips = self.rig.slips(round_id, range(1, int(rate * OVERLOAD_S)), among=PLAYERS)
            answers = await self.send(slips, per_second=rate, connections=1500)
            require(
                answers.last_sent - answers.started < 1.1 * OVERLOAD_S, "the crowd could not keep its pace"
            )
            accepted += answers.statuses[201]
            seconds += answers.ended - answers.started
            await self.rig.settle(round_id)
        at_rest = clients.Load.total(steady).rate
        return Row(
            "rush_goodput", accepted / seconds, at_rest, "slips/s", "slips sent as in `bet`", at_least=0.8
        )

    async def steady(self, players: range) -> clients.Load:
        round_id = await self.rig.open_round()
        load = await bet.burst(self.rig.port, self.rig.slips(round_id, players))
        self.accepted += len(players)
        await self.rig.settle(round_id)
        return load

    async def acks(self) -> list[Row]:
        kept = await clients.Connection.open(self.rig.port)
        await kept.call(clients.get("/ingest/v1/streams", self.rig.token))
        times: dict[tuple[bool, bool], list[float]] = {}
        for turn in range(TURNS):
            progress(f"Closes at rest, and in a rush of {AT_ONCE:,} slips: {turn + 1} of {TURNS}")
            for in_rush in (False, True):
                for is_new, ms in await self.close_all(kept, in_rush=in_rush, turn=turn):
                    times.setdefault((is_new, in_rush), []).append(ms)
        progress(f"The slowest ack in a rush took {max(times[True, True] + times[False, True]):.0f} ms")
        rows = [
            Row(
                f"rush_ack_{name}",
                median(times[is_new, True]),
                median(times[is_new, False]),
                "ms",
                against,
                at_most=3,
            )
            for name, is_new, against in [
                ("new", True, "at rest, on a new connection"),
                ("kept", False, "at rest, on a kept-alive one"),
            ]
        ]
        worse = max(rows, key=lambda row: row.ratio)
        return [
            Row("rush_ack", worse.ours, worse.baseline, "ms", "the worse of the next two", at_most=3),
            *rows,
        ]

    async def close_all(
        self, kept: clients.Connection, *, in_rush: bool, turn: int
    ) -> list[tuple[bool, float]]:
        """Open a round at each table and close them in turn. The slips of a rush are for those rounds."""
        rig = self.rig
        await rig.send(*(dealer.open() for dealer in rig.dealers))
        await rig.drained()
        rounds = [rig.one("SELECT id FROM rounds_round WHERE key = %s", dealer.key) for dealer in rig.dealers]
        slips = [rig.slips(rounds[n % TABLES], range(n + 1, n + 2))[0] for n in range(AT_ONCE)]
        sending = asyncio.ensure_future(self.send(slips)) if in_rush else None
        closes = []
        for number, dealer in enumerate(rig.dealers):
            await asyncio.sleep(APART_S)
            is_new = (number + turn) % 2 == 0
            request, started = (
                clients.post("/ingest/v1/events", rig.token, [dealer.close()]),
                time.monotonic(),
            )
            await (clients.call(rig.port, request) if is_new else kept.call(request))
            closes.append((started, is_new, 1000 * (time.monotonic() - started)))
        if sending:
            answers = await sending
            closes = [close for close in closes if answers.started < close[0] < answers.ended]
            require(closes, "no close fell in the rush")
        await rig.send(*(dealer.result() for dealer in rig.dealers))
        await rig.drained()
        return [(is_new, ms) for _, is_new, ms in closes]

    async def send(self, slips: list[bytes], **pace: float) -> crowd.Answers:
        work = partial(crowd.send, self.rig.port, slips, **pace)  # type: ignore[arg-type]
        answers = await asyncio.get_running_loop().run_in_executor(self.process, work)
        progress(f"{dict(answers.statuses)} in {answers.ended - answers.started:.1f} s")
        require(answers.statuses.keys() <= {201, 409, 503}, f"slips were answered {dict(answers.statuses)}")
        self.accepted += answers.statuses[201]
        return answers

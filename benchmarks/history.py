"""Compares betting and settling with 2,000,000 old bets stored, and on a new database."""

import asyncio
from statistics import median

from benchmarks import clients
from benchmarks.report import Row, progress, require
from benchmarks.rig import SPOTS, SQL, Rig
from tests.support.servers import Postgres, Redis

PLAYERS, OLD_BETS = 10_000, 2_000_000
SLIPS, CONNECTIONS, REPEATS = 150, 8, 7


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with Rig(postgres, redis, tables=2, players=PLAYERS) as old:
        await _store_history(old)
        async with Rig(postgres, redis, players=PLAYERS) as new:
            progress("Timing the two in turn")
            await _play(old), await _play(new)  # warms them up
            times = [(*await _play(old), *await _play(new)) for _ in range(REPEATS)]
            await asyncio.gather(old.audit(), new.audit())
        require(old.one("SELECT COUNT(*) FROM settlement_bet") > OLD_BETS, "the history is short")

    old_bet_ms, old_settle_ms, new_bet_ms, new_settle_ms = (
        1000 * median(each) for each in zip(*times, strict=True)
    )
    rows = [
        Row("history_bet", old_bet_ms, new_bet_ms, "ms", "a slip on a new database", at_most=1.25),
        Row("history_settle", old_settle_ms, new_settle_ms, "ms", f"{PLAYERS:,} bets there", at_most=1.25),
    ]
    worse = max(rows, key=lambda row: row.ratio)
    return [
        Row("history", worse.ours, worse.baseline, "ms", "the worse of the next two", at_most=1.25),
        *rows,
    ]


async def _store_history(rig: Rig) -> None:
    """Play rounds at the second table, then add their bets by plain SQL, half of the players on each core."""
    dealer, half = rig.dealers[1], PLAYERS // 2
    for _ in range(OLD_BETS // half):
        await rig.send(dealer.open(), dealer.result())
    await rig.drained()
    rounds = [round_id for (round_id,) in rig.db.execute("SELECT id FROM rounds_round ORDER BY id")]

    def store(thread: int) -> None:
        players = {"first": thread * half + 1, "last": (thread + 1) * half}
        with rig.connect() as db:
            for done, round_id in enumerate(rounds[thread::2]):
                if thread == 0 and done % 40 == 0:
                    progress(f"Storing the history: {done * PLAYERS:,} of {OLD_BETS:,} bets")
                for step in ("bets", "floor", "tally"):
                    db.execute(SQL[step], {"round": round_id, **players, **SPOTS})

    await asyncio.gather(*(asyncio.to_thread(store, thread) for thread in range(2)))
    rig.db.execute("VACUUM ANALYZE")
    rig.db.execute("CHECKPOINT")


async def _play(rig: Rig) -> tuple[float, float]:
    """Play a round, and return the median seconds for one slip and the seconds to settle."""
    round_id = await rig.open_round(bets=PLAYERS - SLIPS)
    slips = rig.slips(round_id, range(PLAYERS - SLIPS + 1, PLAYERS + 1))
    load = await clients.load(rig.port, [iter(slips)] * CONNECTIONS)
    return median(load.latencies_s), await rig.settle(round_id)

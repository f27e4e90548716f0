"""Betting and settling with 2,000,000 old bets stored, against the same on a new database."""

from statistics import median

from benchmarks import clients
from benchmarks.report import Row, progress, require
from benchmarks.rig import Rig
from tests.support.servers import Postgres, Redis

PLAYERS, OLD_BETS = 10_000, 2_000_000
SLIPS, CONNECTIONS, REPEATS = 1_000, 8, 5


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with Rig(postgres, redis, players=PLAYERS) as old:
        for stored in range(0, OLD_BETS, PLAYERS):
            if stored % 200_000 == 0:
                progress(f"Playing the history: {stored:,} of {OLD_BETS:,} bets")
            await old.settle(await old.open_round(bets=PLAYERS))
        old.db.execute("VACUUM ANALYZE")
        old.db.execute("CHECKPOINT")
        async with Rig(postgres, redis, players=PLAYERS) as new:
            progress("Timing the two in turn")
            await _play(old), await _play(new)  # warms them up
            times = [(*await _play(old), *await _play(new)) for _ in range(REPEATS)]
            await new.audit()
        require(old.one("SELECT COUNT(*) FROM settlement_bet") > OLD_BETS, "the history is short")
        await old.audit()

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


async def _play(rig: Rig) -> tuple[float, float]:
    """Seconds for one slip, and for settling a round."""
    round_id = await rig.open_round(bets=PLAYERS - SLIPS)
    slips = rig.slips(round_id, range(PLAYERS - SLIPS + 1, PLAYERS + 1))
    load = await clients.load(rig.port, [iter(slips)] * CONNECTIONS)
    return median(load.latencies_s), await rig.settle(round_id)

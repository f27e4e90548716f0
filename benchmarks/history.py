"""Compares betting, settling, the feed and the hourly audit, with 2,000,000 old bets and with none."""

import asyncio
import json
import time
from statistics import median

from benchmarks import clients
from benchmarks.report import Row, progress, require
from benchmarks.rig import SPOTS, SQL, Rig
from tests.support.servers import Postgres, Redis

PLAYERS, OLD_BETS = 10_000, 2_000_000
SLIPS, CONNECTIONS, REPEATS = 150, 8, 7
#: The small operator's players bet once before the history and once after it, which fills one page.
OTHERS, PAGE, PAGE_REPEATS = 50, 200, 51

HOURLY_AUDIT = """
import time
from django.utils import timezone
from settlement import audit
from settlement.models import AuditCheckpoint
began, started = timezone.now(), time.perf_counter()
audit.run_and_report(timezone.now)
elapsed = time.perf_counter() - started
print(elapsed if AuditCheckpoint.objects.filter(proved_at__gte=began).exists() else "")
"""


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with Rig(postgres, redis, tables=2, players=PLAYERS, others=OTHERS) as old:
        await _play_small_operator(old)
        await _store_history(old)
        async with Rig(postgres, redis, players=PLAYERS, others=OTHERS) as new:
            for rig in (old, new, new):
                await _play_small_operator(rig)
            progress("Timing the two in turn")
            await _play(old), await _play(new)  # warms them up
            times, audits = [], []
            for repeat in range(REPEATS):
                times.append((*await _play(old), *await _play(new)))
                if repeat == 0:
                    progress("Auditing all of the history, for a checkpoint")
                    await asyncio.gather(_hourly_audit(old), _hourly_audit(new))
                elif repeat % 2 == 0:
                    audits.append((await _hourly_audit(old), await _hourly_audit(new)))
            middles = [rig.one("SELECT MAX(id) / 2 FROM settlement_betchange") for rig in (old, new)]
            feed_ms = await _page_ms(dict(zip((old, new), middles, strict=True)), operator=1)
            small_feed_ms = await _page_ms({old: 0, new: 0}, operator=2)
            await new.audit()
        statuses = dict(
            old.db.execute("SELECT status, COUNT(*) FROM settlement_bet GROUP BY status").fetchall()
        )
        require(statuses.keys() <= {"won", "lost"}, "bets are still open, or were refunded")
        require(sum(statuses.values()) > OLD_BETS, "the history is short")

    old_bet_ms, old_settle_ms, new_bet_ms, new_settle_ms = (
        1000 * median(each) for each in zip(*times, strict=True)
    )
    old_audit_ms, new_audit_ms = (1000 * median(each) for each in zip(*audits, strict=True))
    rows = [
        Row("history_bet", old_bet_ms, new_bet_ms, "ms", "a slip on a new database", at_most=1.25),
        Row("history_settle", old_settle_ms, new_settle_ms, "ms", f"{PLAYERS:,} bets there", at_most=1.25),
    ]
    worse = max(rows, key=lambda row: row.ratio)
    return [
        Row("history", worse.ours, worse.baseline, "ms", "the worse of the next two", at_most=1.25),
        *rows,
        Row("history_feed", *feed_ms, "ms", f"a page of {PAGE} on a new database", at_most=1.25),
        Row("history_feed_small", *small_feed_ms, "ms", "a small operator's page there", at_most=1.25),
        Row(
            "audit_history", old_audit_ms, new_audit_ms, "ms", f"{2 * PLAYERS:,} new bets there", at_most=1.5
        ),
    ]


async def _hourly_audit(rig: Rig) -> float:
    """Run the hourly audit, and return its seconds. Together, its runs read every row."""
    seconds = await asyncio.to_thread(rig.python, HOURLY_AUDIT)
    require(seconds, "the hourly audit did not prove the books")
    return float(seconds)


async def _store_history(rig: Rig) -> None:
    """Play rounds at the second table, then add their bets by plain SQL, half of the players on each core."""
    dealer, half = rig.dealers[1], PLAYERS // 2
    for _ in range(OLD_BETS // half):
        await rig.send(dealer.open(), dealer.result())
    await rig.drained()
    empty = "SELECT id FROM rounds_round EXCEPT SELECT round_id FROM settlement_bet ORDER BY id"
    rounds = [round_id for (round_id,) in rig.db.execute(empty)]

    def store(thread: int) -> None:
        players = {"operator": 1, "first": thread * half + 1, "last": (thread + 1) * half}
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


async def _play_small_operator(rig: Rig) -> None:
    round_id = await rig.open_round()
    players = {"operator": 2, "first": PLAYERS + 1, "last": PLAYERS + OTHERS}
    rig.db.execute(SQL["bets"], {"round": round_id, **players, **SPOTS})
    await rig.settle(round_id)


async def _page_ms(cursors: dict[Rig, int], *, operator: int) -> tuple[float, float]:
    """Return the median time that each of two rigs takes for a page of the feed. They take turns."""

    async def seconds(rig: Rig) -> float:
        request = clients.get(f"/api/v1/operator/bets?after={cursors[rig]}&limit={PAGE}", f"key-{operator}")
        started = time.perf_counter()
        page = await clients.call(rig.port, request)
        elapsed = time.perf_counter() - started
        require(len(json.loads(page)["results"]) == PAGE, "a page of the feed is short")
        return elapsed

    times = [[await seconds(rig) for rig in cursors] for _ in range(PAGE_REPEATS)]
    first_ms, second_ms = (1000 * median(each) for each in zip(*times, strict=True))
    return first_ms, second_ms

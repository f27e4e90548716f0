"""Measures the settlement of one round of 100,000 bets, from the result's ack to its commit."""

import asyncio
import re
import time
from pathlib import Path
from statistics import median

from benchmarks import clients
from benchmarks.baselines.site import Site
from benchmarks.report import Row, progress
from benchmarks.rig import SPOTS, SQL, Rig
from tests.support.servers import Postgres, Redis

BETS, SMALL, ORM_SAMPLE, HORDAK_SAMPLE = 100_000, 10_000, 1_000, 300
REPEATS = 3


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with Rig(postgres, redis, tables=2, players=BETS) as rig:
        await _ours(rig, SMALL)  # warms the workers up
        small_s = median([await _ours(rig, SMALL) for _ in range(5)])
        small_mb = _peak_mb(rig)
        pairs = [(await _ours(rig, BETS), await _floor(rig)) for _ in range(REPEATS)]
        ours_s, floor_s = map(median, zip(*pairs, strict=True))
        large_mb = _peak_mb(rig)
        quiet_s, busy_s = await _neighbour(rig)
        orm_s = await _orm_loop(rig)
        await rig.audit()
    progress(f"django-hordak, on {HORDAK_SAMPLE} bets")
    with Site(postgres, redis, apps="mptt hordak") as site:
        hordak_s = float(site.script("hordak_transfers", HORDAK_SAMPLE))

    rate = BETS / ours_s
    return [
        Row("settle", rate, ORM_SAMPLE / orm_s, "bets/s", "a per-bet ORM loop with row locks", at_least=40),
        Row("settle_hordak", rate, HORDAK_SAMPLE / hordak_s, "bets/s", "django-hordak's transfers"),
        Row("settle_floor", rate, BETS / floor_s, "bets/s", "bare SQL for the same writes", at_least=0.85),
        Row("settle_growth", ours_s, small_s, "s", f"a round of {SMALL:,} bets", at_most=12),
        Row("settle_memory", large_mb, small_mb, "MB", f"the worker's peak at {SMALL:,} bets", at_most=1.1),
        Row(
            "settle_neighbour",
            busy_s * 1000,
            quiet_s * 1000,
            "ms",
            "another table's card, with no settlement",
        ),
    ]


async def _loaded(rig: Rig, bets: int) -> int:
    round_id = await rig.open_round(bets=bets)
    rig.db.execute("VACUUM settlement_wallet, settlement_bet")  # or autovacuum would, while we time
    return round_id


async def _ours(rig: Rig, bets: int) -> float:
    seconds = await rig.settle(await _loaded(rig, bets))
    progress(f"Cutcard settled {bets:,} bets in {seconds:.2f} s")
    return seconds


async def _floor(rig: Rig) -> float:
    round_id = await _loaded(rig, BETS)
    started = time.perf_counter()
    rig.db.execute(SQL["floor"], {"round": round_id, **SPOTS})
    seconds = time.perf_counter() - started
    progress(f"Bare SQL settled {BETS:,} bets in {seconds:.2f} s")
    await _finish(rig, round_id)
    return seconds


async def _orm_loop(rig: Rig) -> float:
    progress(f"The ORM loop, on {ORM_SAMPLE:,} bets")
    round_id = await _loaded(rig, ORM_SAMPLE)
    rig.env.setdefault("PYTHONPATH", str(Path(__file__).parents[1]))
    seconds = float(rig.python(f"from benchmarks.baselines.orm_loop import timed; print(timed({round_id}))"))
    await _finish(rig, round_id)
    return seconds


async def _finish(rig: Rig, round_id: int) -> None:
    rig.db.execute(SQL["tally"], {"round": round_id})
    await rig.settle(round_id)


async def _neighbour(rig: Rig) -> tuple[float, float]:
    """Return the median seconds to push another table's card: when idle, and during a large settlement."""
    progress("Dealing at another table meanwhile")
    dealer, pushed = rig.dealers[1], asyncio.Event()
    socket = await clients.Socket.open(
        rig.port,
        lambda message: pushed.set() if b'"type":"card"' in message else None,
        {"op": "auth", "token": "token-1"},
        {"op": "subscribe", "table": dealer.table},
    )

    async def card() -> float:
        await rig.send(dealer.open(), dealer.close())
        await asyncio.sleep(0.1)
        pushed.clear()
        started = time.perf_counter()
        await rig.send(dealer.card("P1"))
        await asyncio.wait_for(pushed.wait(), 60)
        return time.perf_counter() - started

    quiet, busy = [await card() for _ in range(10)], []
    settling = asyncio.create_task(rig.settle(await _loaded(rig, BETS)))
    while not settling.done():
        busy.append(await card())
    socket.transport.close()
    return median(quiet), median(busy)


def _peak_mb(rig: Rig) -> float:
    statuses = "".join(Path(f"/proc/{pid}/status").read_text() for pid in rig.worker.children())
    return max(map(int, re.findall(r"VmHWM:\s+(\d+)", statuses))) / 1024

"""Slips over HTTP: 10,000 players on one round, one slip each."""

import re
import subprocess
from pathlib import Path

from benchmarks import clients
from benchmarks.baselines.site import Site
from benchmarks.report import Row, progress, require
from benchmarks.rig import Rig
from tests.support.servers import Postgres, Redis, find_program

PLAYERS, WARM_UP, CONNECTIONS = 10_000, 300, 32
#: The baseline is slow, so it gets a sample of the same slips.
SAMPLE = 2_500


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with Rig(postgres, redis, players=PLAYERS + WARM_UP) as rig:
        round_id = await rig.open_round()
        slips = rig.slips(round_id, range(1, PLAYERS + WARM_UP + 1))
        ours = await _burst("Cutcard", rig.port, slips)
        await rig.settle(round_id)
        require(rig.one("SELECT COUNT(*) FROM settlement_bet") == len(slips), "bets are missing")
        await rig.audit()

    with Site(postgres, redis, players=len(slips)) as site:
        theirs = await _burst("DRF and the ORM", site.serve(), slips[: WARM_UP + SAMPLE])
        require(site.count("baselines_bet") == WARM_UP + SAMPLE, "the baseline's bets are missing")
        pgbench = _pgbench(site.env["DATABASE_URL"])

    ours_ms, their_ms = (1000 * clients.p99(load.latencies_s) for load in (ours, theirs))
    return [
        Row(
            "bet", ours.rate, theirs.rate, "slips/s", "a DRF and ORM view that debits and inserts", at_least=2
        ),
        Row("bet_p99", ours_ms, their_ms, "ms", "the same view", at_most=1),
        Row("bet_pgbench", ours.rate, pgbench, "slips/s", "pgbench, on that debit and insert"),
    ]


async def _burst(who: str, port: int, slips: list[bytes]) -> clients.Load:
    progress(f"Betting on {who}")
    await clients.load(port, [iter(slips[:WARM_UP])] * CONNECTIONS)
    return await clients.load(port, [iter(slips[WARM_UP:])] * CONNECTIONS)


def _pgbench(url: str) -> float:
    progress("pgbench")
    script = Path(__file__).parent / "baselines" / "bet.pgbench"
    command = [find_program("pgbench"), "-n", "-c8", "-T3", f"-Dplayers={PLAYERS}", "-f", script, url]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"tps = ([\d.]+)", output)[0])

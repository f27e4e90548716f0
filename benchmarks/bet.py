"""Measures slips over HTTP: 10,000 players on one round, one slip each."""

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
#: The two sides take turns, so that a slow period on the machine affects both.
TURNS = 10


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with Rig(postgres, redis, players=PLAYERS + WARM_UP) as rig:
        with Site(postgres, redis, players=rig.players) as site:
            their_port, round_id = site.serve(), await rig.open_round()
            slips = rig.slips(round_id, range(1, rig.players + 1))
            for port in (rig.port, their_port):
                await burst(port, slips[PLAYERS:])
            turns = []
            for turn in range(TURNS):
                progress(f"Betting on Cutcard and on the baseline: {turn + 1} of {TURNS}")
                turns.append(
                    (
                        await burst(rig.port, slips[turn:PLAYERS:TURNS]),
                        await burst(their_port, slips[turn:SAMPLE:TURNS]),
                    )
                )
            ours, theirs = map(clients.Load.total, zip(*turns, strict=True))
            require(site.count("baselines_bet") == WARM_UP + SAMPLE, "the baseline's bets are missing")
            pgbench = _pgbench(site.env["DATABASE_URL"])
        await rig.settle(round_id)
        require(rig.one("SELECT COUNT(*) FROM settlement_bet") == len(slips), "bets are missing")
        await rig.audit()

    ours_ms, their_ms = (1000 * clients.p99(load.latencies_s) for load in (ours, theirs))
    return [
        Row(
            "bet", ours.rate, theirs.rate, "slips/s", "a DRF and ORM view that debits and inserts", at_least=2
        ),
        Row("bet_p99", ours_ms, their_ms, "ms", "the same view", at_most=1),
        Row("bet_pgbench", ours.rate, pgbench, "slips/s", "pgbench, on that debit and insert", at_least=0.3),
    ]


async def burst(port: int, slips: list[bytes]) -> clients.Load:
    return await clients.load(port, [iter(slips)] * CONNECTIONS)


def _pgbench(url: str) -> float:
    progress("pgbench")
    script = Path(__file__).parent / "baselines" / "bet.pgbench"
    command = [find_program("pgbench"), "-n", "-c8", "-T3", f"-Dplayers={PLAYERS}", "-f", script, url]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"tps = ([\d.]+)", output)[0])

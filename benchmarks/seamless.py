"""Measures bets and credits against a wallet that takes 100 ms, and a neighbour of one that hangs."""

import asyncio
import json
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks import clients
from benchmarks.baselines.site import Module, Site
from benchmarks.report import Row, progress, require
from benchmarks.rig import SPOTS, SQL, Rig
from tests.support.servers import Postgres, Redis, free_port, wait_for

PLAYERS = 10_000
#: With each waiting 100 ms for the wallet, this many connections could carry 1,000 slips a second.
SLIPS, WARM_UP, CONNECTIONS, BET_TURNS = 3_000, 300, 100, 5
#: The baseline is slow, so it sends a sample of the credits, once before Cutcard and once after.
SAMPLE = 80
#: Slips a second, from the operator that is timed and from the one whose wallet hangs.
NEIGHBOUR_RATE, SEAMLESS_RATE = 100, 20
#: A spell outlasts the 3 s for which the first calls hang.
SPELL_S, NEIGHBOUR_TURNS, OUTSTANDING = 5, 3, 500

OPEN_CALLS = "SELECT COUNT(*) FROM settlement_walletcall WHERE ended_at IS NULL"


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with SeamlessRig(postgres, redis, players=SLIPS + WARM_UP, others=PLAYERS) as rig:
        seamless, transfer = await _bets(rig)
        with Site(postgres, redis) as site:
            ours_s, celery_s = await _credits(rig, site)
        hanging_ms, at_rest_ms = await _neighbour(rig)
        await rig.audit()
    against = f"a Celery task for each call, from {2 * SAMPLE}"
    return [
        Row("seamless_bet", seamless, transfer, "slips/s", "a transfer wallet's slips", at_least=0.4),
        Row("seamless_credit", ours_s, celery_s, "s", against, at_least=5, inverse=True),
        Row("seamless_neighbour", hanging_ms, at_rest_ms, "ms", "p99 while that wallet answers", at_most=1.5),
    ]


class RemoteWallet:
    """Starts `benchmarks.wallet`, and asks it what it has seen."""

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self, owner: Rig | Site, secret: str) -> None:
        env = {"PYTHONPATH": str(Path(__file__).parents[1])} | owner.env
        process = owner.enter_context(Module(env, f"benchmarks.wallet {self.port} {secret}"))
        wait_for(lambda: "Listening" in process.log)

    async def ask(self, path: str) -> Any:
        return json.loads(await clients.call(self.port, clients.get(path, "-")))

    async def credit_count(self) -> int:
        return int((await self.ask("/credits"))[0])

    async def answered(self, credit_count: int) -> float:
        """Wait until it has answered this many credits in all, and return when it answered the last."""
        deadline = time.monotonic() + 120
        while await self.credit_count() < credit_count:
            require(time.monotonic() < deadline, "gave up waiting for the credits")
            await asyncio.sleep(0.1)
        return float((await self.ask("/credits"))[1])


class SeamlessRig(Rig):
    """A rig whose second operator, with the `others`, holds its own players' money."""

    async def _set_up(self) -> None:
        self.wallet = RemoteWallet()
        self.secret = self.cutcard("setoperator", "Small casino", "--set", f"wallet_url={self.wallet.url}")
        self.wallet.start(self, self.secret)
        await super()._set_up()

    def seamless_slips(self, round_id: int, count: int, *, skip: int = 0) -> list[bytes]:
        first = self.players + skip + 1
        return self.slips(round_id, range(first, first + count))

    def load_bets(self, round_id: int, count: int) -> None:
        """Add a bet and its debit for each of the last `count` seamless players."""
        last = self.players + self.others
        values = {"round": round_id, "operator": 2, "first": last - count + 1, "last": last, **SPOTS}
        self.db.execute(SQL["funding"] + SQL["bets"] + SQL["debits"], values)

    async def delivered(self) -> None:
        await clients.until(lambda: not self.one(OPEN_CALLS), "the wallet's calls", every_s=0.2)

    async def audit(self) -> None:
        await super().audit()
        ours = Counter(dict(self.db.execute(SQL["seamless_books"]).fetchall()))
        require(Counter(await self.wallet.ask("/books")) == ours, "the wallet's books differ from the bets")


async def _bets(rig: SeamlessRig) -> tuple[float, float]:
    """Return the slips a second of the seamless operator, and of the other."""
    round_id = await rig.open_round()
    sides = rig.seamless_slips(round_id, rig.players), rig.slips(round_id, range(1, rig.players + 1))

    async def burst(part: slice) -> list[clients.Load]:
        return [await clients.load(rig.port, [iter(slips[part])] * CONNECTIONS) for slips in sides]

    await burst(slice(SLIPS, None))
    turns = []
    for turn in range(BET_TURNS):
        progress(f"Betting from both kinds of wallet: {turn + 1} of {BET_TURNS}")
        turns.append(await burst(slice(turn, SLIPS, BET_TURNS)))
    require(rig.one("SELECT COUNT(*) FROM settlement_bet") == 2 * rig.players, "bets are missing")
    await rig.settle(round_id)
    await rig.delivered()
    seamless, transfer = map(clients.Load.total, zip(*turns, strict=True))
    return seamless.rate, transfer.rate


async def _credits(rig: SeamlessRig, site: Site) -> tuple[float, float]:
    """Return the seconds that every player's credit takes from Cutcard, and would take from the baseline."""
    their_wallet = RemoteWallet()
    their_wallet.start(site, rig.secret)
    site.env |= {"WALLET_URL": their_wallet.url, "WALLET_SECRET": rig.secret}
    site.work()

    async def theirs(count: int) -> float:
        progress(f"A Celery task for each of {count} credits")
        before = await their_wallet.credit_count()
        started = float(site.script("queue_credits", count))
        return await their_wallet.answered(before + count) - started

    await theirs(8)  # warms the workers up
    first_s = await theirs(SAMPLE)
    round_id, before = await rig.open_round(), await rig.wallet.credit_count()
    rig.load_bets(round_id, PLAYERS)
    progress(f"Cutcard settles and sends {PLAYERS:,} credits")
    await rig.send(rig.dealers[0].result())
    acked = time.monotonic()
    ours_s = await rig.wallet.answered(before + PLAYERS) - acked
    await rig.delivered()
    return ours_s, (first_s + await theirs(SAMPLE)) * PLAYERS / (2 * SAMPLE)


async def _neighbour(rig: SeamlessRig) -> tuple[float, float]:
    """Return the other operator's p99 in milliseconds: while the wallet hangs, and while it answers."""
    hanging: list[float] = []
    at_rest: list[float] = []
    for turn in range(NEIGHBOUR_TURNS):
        progress(f"Betting beside a wallet that answers, and then hangs: {turn + 1} of {NEIGHBOUR_TURNS}")
        round_id = await rig.open_round()
        at_rest += await _spell(rig, round_id, seamless_status=201)

        rig.load_bets(round_id, OUTSTANDING)
        await rig.wallet.ask("/hang")
        await rig.settle(round_id)
        round_id = await rig.open_round()
        hanging += await _spell(rig, round_id, seamless_status=503)
        require(rig.one(OPEN_CALLS) >= OUTSTANDING, "no credits were outstanding")

        await rig.wallet.ask("/resume")
        await _recover(rig, round_id)
        await rig.settle(round_id)
        await rig.delivered()
    return 1000 * clients.p99(hanging), 1000 * clients.p99(at_rest)


async def _spell(rig: SeamlessRig, round_id: int, *, seamless_status: int) -> list[float]:
    """Have both operators' players bet at their steady rates, and return the neighbour's latencies."""
    timed, seamless = await asyncio.gather(
        clients.paced(rig.port, rig.slips(round_id, range(1, SPELL_S * NEIGHBOUR_RATE + 1)), NEIGHBOUR_RATE),
        clients.paced(rig.port, rig.seamless_slips(round_id, SPELL_S * SEAMLESS_RATE), SEAMLESS_RATE),
    )
    for answers, expected in [(timed, 201), (seamless, seamless_status)]:
        statuses = Counter(status for status, _ in answers)
        require(statuses.keys() == {expected}, f"slips that should all get {expected} got {dict(statuses)}")
    return [seconds for _, seconds in timed]


async def _recover(rig: SeamlessRig, round_id: int) -> None:
    """Bet until every web process has found that the wallet is back. Each slip has a new connection."""
    for attempt in range(20):
        slips = rig.seamless_slips(round_id, 20, skip=SPELL_S * SEAMLESS_RATE + 20 * attempt)
        answers = await asyncio.gather(*(clients.paced(rig.port, [slip], 1) for slip in slips))
        if all(status == 201 for [(status, _)] in answers):
            return
        await asyncio.sleep(0.5)
    require(False, "the wallet is back, and its slips are still refused")

"""Cutcard in production form, with a source, bound tables and funded players."""

import asyncio
import re
import time
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, Self

import psycopg

from benchmarks import clients
from benchmarks.report import progress, require
from benchmarks.studio import RETURNS, Dealer
from cutcard.simulator.steps import Event
from tests.support.installations import Cutcard, Installation
from tests.support.servers import Postgres, Redis

SQL = dict(
    re.findall(
        r"(?ms)^-- name: (\w+)\n(.*?)(?=^-- name: |\Z)", Path(__file__).with_name("data.sql").read_text()
    )
)
SPOTS = {"spots": list(RETURNS), "returns": list(RETURNS.values())}
#: The same for Cutcard and the baselines.
WEB_PROCESSES = WORKER_PROCESSES = 2

BIND = """
from django.utils import timezone
from rounds.binding import bind
from tables.models import SourceTable
from tables.staff_log import Act
changes = {"margin_ms": 0, "max_bet_seconds": 600}
for each in SourceTable.objects.all():
    bind(each, code=each.name, changes=changes, act=Act(None, timezone.now(), ""))
"""
BEHIND = "SELECT 1 FROM rounds_stream JOIN rounds_inbox USING (source_table_id) WHERE applied < received"
SETTINGS = {"SECRET_KEY": "for-benchmarks-only", "LOG_LEVEL": "warning"}
_numbers = count(1)


@cache
def _template(postgres: Postgres, redis: Redis) -> str:
    """Make the database that every rig copies, and return its source's token."""
    with Installation(
        DATABASE_URL=postgres.create_database("migrated"), REDIS_URL=redis.url(), **SETTINGS
    ) as installation:
        installation.cutcard("migrate")
        installation.cutcard("addoperator", "Casino")
        installation.cutcard("addoperator", "Small casino")
        return installation.cutcard("addsource", "Studio")


class Rig(Installation):
    def __init__(
        self, postgres: Postgres, redis: Redis, *, tables: int = 1, players: int = 1, others: int = 0
    ) -> None:
        """The first operator has the `players`, and the second has the `others`."""
        number, self.token = next(_numbers), _template(postgres, redis)
        name = f"cutcard_{number}"
        super().__init__(
            DATABASE_URL=postgres.create_database(name, template="migrated"),
            REDIS_URL=redis.url(number % 16),
            **SETTINGS,
        )
        self.callback(postgres.drop_database, name)  # or its autovacuum would run during later rows
        self.players = players
        self.others = others
        self.dealers = [Dealer(f"B{n:04}") for n in range(tables)]

    async def __aenter__(self) -> Self:
        try:
            await self._set_up()
        except BaseException:
            self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    async def _set_up(self) -> None:
        progress(f"Starting Cutcard with {len(self.dealers):,} tables and {self.players:,} players")
        self.worker = self.start_worker(WORKER_PROCESSES)
        self.start("beat")
        self.db = self.enter_context(self.connect())
        self.db.execute(SQL["players"], {"players": self.players, "others": self.others})
        self.web = self.start("serve", "--workers", WEB_PROCESSES)
        self.port = int(self.web.url.rpartition(":")[2])
        for start in range(0, len(self.dealers), 500):
            await self.send(*(dealer.info() for dealer in self.dealers[start : start + 500]))
        await self.drained()
        self.python(BIND)

    def connect(self) -> psycopg.Connection:
        return psycopg.connect(self.env["DATABASE_URL"], autocommit=True, cursor_factory=psycopg.ClientCursor)

    def start_worker(self, processes: int) -> Cutcard:
        return self.start("worker", "--concurrency", processes)

    def one(self, query: str, *params: object) -> Any:
        row = self.db.execute(query, params).fetchone()
        return row and row[0]

    async def send(self, *events: Event) -> None:
        await clients.call(self.port, clients.post("/ingest/v1/events", self.token, events))

    async def drained(self) -> None:
        await clients.until(lambda: not self.one(BEHIND), "the workers", every_s=0.02)

    async def open_round(self, *, bets: int = 0) -> int:
        """Open the first table's next round, add one bet for each of `bets` players, and return its id."""
        await self.send(self.dealers[0].open())
        await self.drained()
        round_id: int = self.one("SELECT id FROM rounds_round WHERE key = %s", self.dealers[0].key)
        if bets:
            self.db.execute(
                SQL["bets"], {"round": round_id, "operator": 1, "first": 1, "last": bets, **SPOTS}
            )
        return round_id

    async def settle(self, round_id: int) -> float:
        """Send the result, and return the seconds from its ack until its commit can be seen."""
        await self.send(self.dealers[0].result())
        acked = time.perf_counter()
        status = "SELECT status FROM rounds_round WHERE id = %s"
        await clients.until(lambda: self.one(status, round_id) == "settled", "settlement", every_s=0.01)
        return time.perf_counter() - acked

    def slips(self, round_id: int, players: range, *, among: int = 0) -> list[bytes]:
        """Return a slip for each player. With `among`, those past that number start again from the first."""
        spots = list(RETURNS)
        return [
            clients.post(
                "/api/v1/bets",
                f"token-{(player - 1) % among + 1 if among else player}",
                {"round": round_id, "bets": [{"spot": spots[player % len(spots)], "stake": 100}]},
                key=f"{hash((round_id, player)):x}",
            )
            for player in players
        ]

    async def audit(self, *, late_bets: bool = False) -> None:
        progress("Auditing")
        audit = await asyncio.to_thread(self.run, "audit")
        require(audit.returncode == 0, f"the audit failed: {audit.stdout[:600]}{audit.stderr[-600:]}")
        require(
            not self.one("SELECT COUNT(*) FROM settlement_bet WHERE status = 'open'"), "bets are still open"
        )
        late = "SELECT COUNT(*) FROM settlement_bet WHERE status = 'refunded'"
        require(late_bets or not self.one(late), "bets were refunded rather than settled")

"""Measures events from 200 tables, from the first request until a player's socket has the last."""

import time
from collections.abc import Iterable, Sequence

from benchmarks import clients
from benchmarks.baselines.site import Site
from benchmarks.report import Row, progress
from benchmarks.rig import Rig
from benchmarks.studio import Dealer
from cutcard.simulator.steps import Event
from tests.support.servers import Postgres, Redis

TABLES, CONNECTIONS, BATCH = 200, 8, 200
ROUNDS, BATCHED_ROUNDS = 1, 2


async def run(postgres: Postgres, redis: Redis) -> list[Row]:
    async with Rig(postgres, redis, tables=TABLES) as rig:
        lobby = await Lobby.open(rig.port, {"op": "subscribe", "lobby": True}, tables=TABLES)
        await lobby.time(_one_by_one(rig.token, rig.dealers[:40], 1))
        progress("Cutcard, one event a request")
        singly = await lobby.time(_one_by_one(rig.token, rig.dealers, ROUNDS))
        progress(f"Cutcard, {BATCH} events a request")
        events = in_turn(rig.dealers, BATCHED_ROUNDS)
        batched = await lobby.time(
            [[_post(rig.token, events[n : n + BATCH]) for n in range(0, len(events), BATCH)]]
        )
        rig.worker.stop()
        one, two = await _backlog(rig, workers=1), await _backlog(rig, workers=2)
        await rig.audit()

    with Site(postgres, redis) as site:
        progress("A POST and a Celery task for each event")
        dealers = [Dealer(f"B{n:04}") for n in range(TABLES)]
        subscriptions = [{"op": "subscribe", "table": dealer.table} for dealer in dealers]
        lobby = await Lobby.open(site.serve(worker=True), *subscriptions, tables=TABLES)
        await lobby.time(_one_by_one("token-1", dealers[:40], 1))
        theirs = await lobby.time(_one_by_one("token-1", dealers, ROUNDS))

    against = "a POST, a task and a group_send for each event"
    return [
        Row("ingest", batched, theirs, "events/s", against, at_least=3),
        Row("ingest_one_by_one", singly, theirs, "events/s", "the same", at_least=1),
        Row("second_worker", two, one, "events/s", "one worker, on the same backlog", at_least=1),
    ]


async def _backlog(rig: Rig, *, workers: int) -> float:
    """Return the events a second at which workers drain a backlog, with nothing else running."""
    progress(f"A backlog, with workers: {workers}")
    started = [rig.start_worker(1) for _ in range(workers)]
    await rig.send(*(dealer.close() for dealer in rig.dealers))
    await rig.drained()
    for worker in started:
        worker.freeze()
    events = in_turn(rig.dealers, ROUNDS)
    for start in range(0, len(events), 500):
        await rig.send(*events[start : start + 500])
    for worker in started:
        worker.thaw()
    thawed = time.perf_counter()
    await rig.drained()
    seconds = time.perf_counter() - thawed
    for worker in started:
        worker.stop()
    return len(events) / seconds


class Lobby:
    """One socket that follows every table, and counts the messages: each event makes one."""

    def __init__(self, port: int) -> None:
        self.port, self.states, self.events = port, 0, 0

    @classmethod
    async def open(cls, port: int, *subscriptions: dict[str, object], tables: int) -> "Lobby":
        self = cls(port)
        await clients.Socket.open(port, self.hear, {"op": "auth", "token": "token-1"}, *subscriptions)
        await clients.until(lambda: self.states >= tables, "the tables' states")
        return self

    def hear(self, message: bytes) -> None:
        kind = message.split(b'"', 4)[3]
        self.states += kind == b"table.state"
        self.events += kind == b"card" or kind.startswith(b"round.")

    async def time(self, per_connection: Sequence[Sequence[bytes]]) -> float:
        """Send the requests, and return the events a second that reach this socket."""
        events = sum(request.count(b'"seq"') for requests in per_connection for request in requests)
        wanted, started = self.events + events, time.perf_counter()
        await clients.load(self.port, per_connection)
        await clients.until(lambda: self.events >= wanted, "every event's message")
        return events / (time.perf_counter() - started)


def in_turn(dealers: Iterable[Dealer], rounds: int) -> list[Event]:
    """Return events in the order of live tables: every table's first event, then every table's second."""
    logs = [[event for _ in range(rounds) for event in dealer.round()] for dealer in dealers]
    return [event for moment in zip(*logs, strict=True) for event in moment]


def _one_by_one(token: str, dealers: list[Dealer], rounds: int) -> list[list[bytes]]:
    per_connection = (in_turn(dealers[index::CONNECTIONS], rounds) for index in range(CONNECTIONS))
    return [[_post(token, event) for event in events] for events in per_connection]


def _post(token: str, body: object) -> bytes:
    return clients.post("/ingest/v1/events", token, body)

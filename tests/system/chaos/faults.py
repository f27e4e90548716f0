"""What goes wrong. Each fault is a context, which ends with what a supervisor would do and no more."""

import os
import signal
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count, cycle
from typing import NamedTuple

import psycopg
import redis

from common.times import iso_time
from tests.support.servers import wait_for

#: Past the 10 s after which PostgreSQL ends an idle transaction, and a source is silent.
LONG_S = 12
FAILOVERS = ("fail_over", "fail_over_unreplicated")
END_SESSIONS = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database()"
END_WAITING_COMMITS = "SELECT pg_{}_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


class Pace(NamedTuple):
    #: The sizes that a group of faults is drawn from.
    at_once: tuple[int, ...]
    lasts_s: tuple[float, float]
    #: The share of groups that last `LONG_S`.
    long: float
    rest_s: tuple[float, float]


STEADY = Pace(at_once=(1, 1, 2), lasts_s=(1, 3), long=0.1, rest_s=(0.5, 1.5))
BRISK = Pace(at_once=(5, 6, 7), lasts_s=(0.5, 2), long=0.02, rest_s=(0, 0.5))


class Saboteur:
    def __init__(self, cluster, rng, violations, *, pace, promoting):
        """`promoting` is a context, which each promotion of the standby runs in."""
        self.cluster, self.rng, self.violations = cluster, rng, violations
        self.pace, self.promoting = pace, promoting
        self.probes = count(1)
        #: For each outage, how long every probe of it took to be answered.
        self.answered_s = defaultdict(list)
        self.applied = Counter()
        self.commits_ended = 0
        self.is_alone = True
        self.rejoining = None

    def plan(self, faults):
        """Groups of (fault, target) to apply at once. Each pass has every kind, and one failover."""
        everything = list(self.cluster.processes)
        kinds = [
            *(("freeze", name) for name in [*everything, "every worker"]),
            *(("restart", name) for name in everything),
            *(("kill", name) for name in [*everything, "every worker"]),
            ("kill_children", "every worker"),
            ("flush", "Redis"),
            ("cut", "Redis"),
            ("cut", "PostgreSQL"),
        ]
        # However short the run, it has a failover, and the outages that the guarantees name.
        first = [("fail_over_unreplicated", "PostgreSQL"), ("kill", "every worker"), ("freeze", "Redis")]
        deck, failovers = [], cycle(FAILOVERS)
        while len(deck) < faults:
            failover = (next(failovers), "PostgreSQL")
            deck += self.rng.sample([*kinds, failover], len(kinds) + 1)
        groups, deck = [[fault] for fault in first[:faults]], deck[: max(faults - len(first), 0)]
        while deck:
            group, size = [], self.rng.choice(self.pace.at_once)
            # While an old primary rejoins, other things fail.
            waiting = deck[: len(kinds)]
            if any(fault in FAILOVERS for recent in groups[-2:] for fault, _ in recent):
                waiting = [each for each in waiting if not self.needs_databases(each)] or waiting
            for fault in waiting:
                if len(group) < size and not any(
                    self.touches(*fault) & self.touches(*each) for each in group
                ):
                    group.append(fault)
                    deck.remove(fault)
            groups.append(group)
        return groups

    def targets(self, name):
        return self.cluster.workers if name == "every worker" else [self.cluster.processes[name]]

    def touches(self, fault, name):
        return set(self.cluster.databases.servers if fault in FAILOVERS else self.targets(name))

    def needs_databases(self, fault):
        return bool(self.touches(*fault) & set(self.cluster.databases.servers))

    def wait_for_rejoin(self):
        if self.rejoining:
            self.rejoining.result()

    def apply(self, group):
        if any(map(self.needs_databases, group)):
            self.wait_for_rejoin()
        seconds = LONG_S if self.rng.random() < self.pace.long else self.rng.uniform(*self.pace.lasts_s)
        restarting = {name: self.cluster.processes[name] for fault, name in group if fault == "restart"}
        # A new process would hide an old one's failure to recover. And one still starting dies of SIGTERM.
        ending = [each for each in group if each[0] in ("kill", "restart", *FAILOVERS)]
        self.expect_working({process for each in ending for process in self.touches(*each)})
        self.is_alone = len(group) == 1
        with ExitStack() as stack:
            # A failover starts first, while commits are under way, and ends last.
            for fault, name in sorted(group, key=lambda each: each[0] not in FAILOVERS):
                for process in self.targets(name):
                    stack.enter_context(getattr(self, fault)(process))
            if self.is_alone and group[0][0] in ("kill", "freeze", *FAILOVERS):
                self.probe(group[0][1])
            time.sleep(seconds)
        # The databases come back first, since a stopping process may have a commit that waits for them.
        for name in sorted(restarting, key=lambda name: not self.needs_databases(("restart", name))):
            process = restarting[name]
            if status := process.popen.wait(timeout=60):
                self.violations.append(f"Asked to stop, {name} exited with {status}.")
            process.launch()
        for fault, name in ending:
            for process in [] if fault in FAILOVERS else self.targets(name):
                process.wait_until_ready()
        self.applied.update(fault for fault, _ in group)

    def expect_working(self, processes):
        names = {process: name for name, process in self.cluster.processes.items()}
        with ThreadPoolExecutor(len(names)) as threads:
            working = list(threads.map(self.cluster.works, processes))
        for process, works in zip(processes, working, strict=True):
            if not works:
                self.violations.append(f"{names[process]} {'is idle' if process.running else 'has died'}.")
                print(f"The end of {names[process]}'s log:", *process.log.splitlines()[-20:], sep="\n")

    def probe(self, down):
        if not (expected := {"Redis": 200, "PostgreSQL": 503}.get(down)):
            return
        response = self.send_event()
        self.answered_s[f"{expected} with {down} down"].append(response.elapsed.total_seconds())
        if response.status_code != expected:
            self.violations.append(f"With {down} down, an event got a {response.status_code}.")

    def send_event(self):
        event = {"v": 1, "type": "probe", "table": f"probe-{next(self.probes)}", "seq": 1, "prev": 0}
        event |= {"ts": iso_time(datetime.now(UTC)), "data": {}}
        headers = {"Authorization": f"Bearer {self.cluster.token}"}
        return self.cluster.webs[0].http.post("/ingest/v1/events", json=event, headers=headers)

    @contextmanager
    def kill(self, process):
        if process is self.cluster.mosquitto:
            process.freeze_once_saved()  # or it could lose a round that Cutcard was never given
        process.kill()
        yield
        process.launch()

    @contextmanager
    def fail_over(self, primary):
        """The primary dies, the standby is promoted, and the old primary comes back as its standby."""
        databases = self.cluster.databases
        primary.kill()
        if not databases.standby.running:
            databases.standby.launch()
        yield
        databases.standby.wait_until_ready()
        with self.promoting():
            databases.promote()
            promoted_s = time.monotonic()
        if self.is_alone:
            wait_for(lambda: self.send_event().is_success)
            self.answered_s["first ack after a promotion"].append(time.monotonic() - promoted_s)
        self.rejoining = databases.background.submit(databases.rejoin)

    @contextmanager
    def fail_over_unreplicated(self, primary):
        """The standby is lost first, so the primary dies with commits that nobody else has.

        Their waits are cancelled or ended, which shows them to the clients that then try again.
        """
        self.cluster.databases.standby.kill()
        for how in ["cancel", "cancel", "terminate"] * 2:
            time.sleep(0.25)
            self.commits_ended += len(self.cluster.query(END_WAITING_COMMITS.format(how)))
        time.sleep(0.5)
        with self.fail_over(primary):
            yield

    @contextmanager
    def kill_children(self, process):
        """As a kernel does that is short of memory. The parent must replace them."""
        for pid in process.children():
            os.kill(pid, signal.SIGKILL)
        yield

    @contextmanager
    def freeze(self, process):
        process.freeze()
        yield
        process.thaw()

    @contextmanager
    def restart(self, process):
        """Its work in hand may wait for another fault to end, so it is started again after them all."""
        process.popen.send_signal(process.stop_signal)
        yield

    @contextmanager
    def flush(self, process):
        process.flush()
        yield

    @contextmanager
    def cut(self, process):
        if process is self.cluster.redis:
            with redis.Redis.from_url(process.url()) as client:
                client.client_kill_filter(_type="normal")
                client.client_kill_filter(_type="pubsub")
        else:
            with suppress(psycopg.OperationalError):  # its own connection goes with the rest
                self.cluster.query(END_SESSIONS)
        yield

"""What goes wrong. Each fault is a context, which ends with what a supervisor would do and no more."""

import os
import signal
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count

import psycopg
import redis

from common.times import iso_time

#: Past the 10 s after which PostgreSQL ends an idle transaction, and a source is silent.
LONG_S = 12


class Saboteur:
    def __init__(self, cluster, rng, violations):
        self.cluster, self.rng, self.violations = cluster, rng, violations
        self.probes = count(1)
        #: For each outage, how long every probe of it took to be answered.
        self.answered_s = defaultdict(list)

    def plan(self, faults):
        """Groups of (fault, target) to apply at once. Every kind has its turn before any has a second."""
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
        # However short the run, it has the outages that the guarantees name.
        deck = [("kill", "every worker"), ("kill", "PostgreSQL"), ("freeze", "Redis")]
        groups = [[fault] for fault in deck]
        while len(deck) < faults:
            deck += self.rng.sample(kinds, len(kinds))
        for fault in deck[len(groups) : faults]:
            last = groups[-1]
            apart = len(groups) > 3 and not set(self.targets(fault[1])) & set(self.targets(last[0][1]))
            if len(last) == 1 and apart and self.rng.random() < 0.3:
                last.append(fault)
            else:
                groups.append([fault])
        return groups

    def targets(self, name):
        return self.cluster.workers if name == "every worker" else [self.cluster.processes[name]]

    def apply(self, group):
        seconds = LONG_S if self.rng.random() < 0.1 else self.rng.uniform(1, 4)
        restarting = {name: self.cluster.processes[name] for fault, name in group if fault == "restart"}
        # A new process would hide an old one's failure to recover. And one still starting dies of SIGTERM.
        self.expect_working(
            process for fault, name in group if fault in ("kill", "restart") for process in self.targets(name)
        )
        with ExitStack() as stack:
            for fault, name in group:
                for process in self.targets(name):
                    stack.enter_context(getattr(self, fault)(process))
            if len(group) == 1 and group[0][0] in ("kill", "freeze"):
                self.probe(group[0][1])
            time.sleep(seconds)
        for name, process in restarting.items():
            if status := process.popen.wait(timeout=60):
                self.violations.append(f"Asked to stop, {name} exited with {status}.")
            process.start()

    def expect_working(self, processes):
        names = {process: name for name, process in self.cluster.processes.items()}
        for process in processes:
            if not self.cluster.works(process):
                self.violations.append(f"{names[process]} {'is idle' if process.running else 'has died'}.")
                print(f"The end of {names[process]}'s log:", *process.log.splitlines()[-20:], sep="\n")

    def probe(self, down):
        if not (expected := {"Redis": 200, "PostgreSQL": 503}.get(down)):
            return
        event = {"v": 1, "type": "probe", "table": f"probe-{next(self.probes)}", "seq": 1, "prev": 0}
        event |= {"ts": iso_time(datetime.now(UTC)), "data": {}}
        headers = {"Authorization": f"Bearer {self.cluster.token}"}
        response = self.cluster.webs[0].http.post("/ingest/v1/events", json=event, headers=headers)
        self.answered_s[f"{expected} with {down} down"].append(response.elapsed.total_seconds())
        if response.status_code != expected:
            self.violations.append(f"With {down} down, an event got a {response.status_code}.")

    @contextmanager
    def kill(self, process):
        if process is self.cluster.mosquitto:
            process.freeze_once_saved()  # or it could lose a round that Cutcard was never given
        process.kill()
        yield
        process.start()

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
                self.cluster.query(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'cutcard'"
                )
        yield

"""One run: start everything, break things, let it recover, and check."""

import threading
import time
from contextlib import contextmanager
from datetime import datetime
from random import Random
from zoneinfo import ZoneInfo

from cutcard.simulator.faults import Fault
from tests.support.servers import wait_for
from tests.system.chaos import books, checks
from tests.system.chaos.cluster import Balancer, Cluster
from tests.system.chaos.faults import Saboteur
from tests.system.chaos.model import MARGIN_MS
from tests.system.chaos.players import Cheat, Player, Watcher
from tests.system.chaos.studio import CAMERA_TABLE, TABLES, Camera, Studio

PLAYERS = 6
BEHIND = "SELECT 1 FROM rounds_stream JOIN rounds_inbox USING (source_table_id) WHERE applied < received"
REVISED = """
SELECT DISTINCT refund_reason FROM settlement_betchange
WHERE refund_reason IN ('', 'cancelled') AND id NOT IN (
    SELECT MIN(id) FROM settlement_betchange GROUP BY bet_id, returned IS NULL
)
"""
BIND = """
from django.core.management import call_command
for table in {tables}:
    call_command("bindtable", "Studio", table, "--set", "margin_ms={margin_ms}")
call_command("bindtable", "Studio", "{camera_table}")
"""


def run(*, seed, faults, without=None):
    """Every violation, in a sentence each. The seed fixes the faults and the cards, but not the timing."""
    with Cluster(without=without) as cluster:
        cluster.start_up()
        chaos = Chaos(cluster, seed)
        cluster.callback(chaos.camera.close)
        chaos.play(faults)
        if chaos.violations:
            for name, process in cluster.processes.items():
                errors = [line for line in process.log.splitlines() if '"exception"' in line]
                print(*(f"{name}: {line}\n" for line in errors[-3:]), sep="", end="")
        return chaos.violations


class Chaos:
    def __init__(self, cluster, seed):
        self.cluster, self.seed, self.violations = cluster, seed, []
        self.saboteur = Saboteur(cluster, self.rng("faults"), self.violations)
        round_ids = {}
        kinds = {"cheat": Cheat} | {f"player-{number}": Player for number in range(PLAYERS)}
        self.players = [
            kind(name, cluster, self.link(name), self.rng(name), round_ids) for name, kind in kinds.items()
        ]
        cheat = self.players[0]
        self.studio = Studio(
            cluster, self.link("studio"), seed=seed, on_stopped=lambda *tip: cheat.tips.put(tip)
        )
        self.camera = Camera(cluster, seed=seed)
        self.watcher = Watcher(cluster, cheat.token, self.rng("watcher"))

    def rng(self, purpose):
        return Random(f"{self.seed} {purpose}")

    def link(self, name):
        return Balancer(self.cluster, self.rng(f"{name}'s link"), self.violations)

    def play(self, faults):
        with self.running(self.watcher):
            with self.running(self.studio, self.camera):
                self.bind()
                with self.running(*self.players):
                    self.expect("Every table takes bets", self.taking_bets())
                    self.break_things(faults)
                    self.expect("Every table takes bets again", self.taking_bets())
                    if not self.cluster.without:
                        self.revise_results()
            self.expect("Every event is applied", lambda: not self.cluster.query(BEHIND))
            self.expect("Every outcome is published", lambda: self.camera.outcomes.keys() >= self.camera.sent)
            self.expect("The socket's copy of the lobby is the true one", self.watcher_agrees)
        self.saboteur.expect_working(self.cluster.processes.values())
        self.violations += [
            *checks.events_took_effect_once(self.cluster, self.studio),
            *checks.bets_were_paid_once(self.cluster, self.studio, self.players),
            *checks.blackjack_rounds_came_back(self.cluster, self.camera),
            *checks.the_audit_is_clean(self.cluster),
        ]
        if not self.cluster.without:
            self.violations += self.reconcile()
        self.sum_up(faults)

    @contextmanager
    def running(self, *actors):
        stop = threading.Event()

        def act(actor):
            try:
                actor.run(stop)
            except Exception as error:
                self.violations.append(f"The {type(actor).__name__} gave up: {error!r}")

        threads = [threading.Thread(target=act, args=[actor], daemon=True) for actor in actors]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
        self.expect(
            "Every client gets its last answer", lambda: not any(map(threading.Thread.is_alive, threads))
        )

    def bind(self):
        discovered = "SELECT 1 FROM tables_sourcetable WHERE game <> ''"
        wait_for(lambda: len(self.cluster.query(discovered)) > len(TABLES))
        self.cluster.python(BIND.format(tables=list(TABLES), margin_ms=MARGIN_MS, camera_table=CAMERA_TABLE))

    def break_things(self, faults):
        done = 0
        for group in self.saboteur.plan(faults):
            done += len(group)
            print(f"Seed {self.seed}, {done} of {faults}: {' and '.join(map(' '.join, group))}", flush=True)
            self.saboteur.apply(group)
            time.sleep(self.saboteur.rng.uniform(1, 3))

    def revise_results(self):
        for script in self.studio.scripts:
            script.queue_fault(Fault.WRONG_WINNER)
            script.queue_fault(Fault.CANCEL_AFTER_RESULT)
        self.expect("Settled bets are corrected and voided", lambda: len(self.cluster.query(REVISED)) == 2)

    def reconcile(self):
        cluster = self.cluster
        [(operator_id,)] = cluster.query("SELECT id FROM settlement_operator")
        today = datetime.now(ZoneInfo(cluster.env["BUSINESS_TIME_ZONE"])).date()
        return books.reconcile(cluster, cluster.webs[0], cluster.key, operator_id, today)

    def expect(self, what, condition):
        try:
            wait_for(condition)
        except TimeoutError:
            self.violations.append(f"Not so after a minute: {what}.")

    def taking_bets(self):
        since = time.time()
        return lambda: set(TABLES) == {s.table for s in self.slips() if s.bets and s.first_sent_at > since}

    def slips(self):
        return [slip for player in self.players for slip in player.slips]

    def watcher_agrees(self):
        player = self.players[0]
        fresh = player.post_with_retries(player.token, "tables")["results"]
        timeless = {"server_time": None}
        return all(
            self.watcher.tables.get(table["code"], {}) | timeless == table | timeless for table in fresh
        )

    def sum_up(self, faults):
        taken = sum(bool(slip.bets) for slip in self.slips())
        print(
            f"Seed {self.seed}: {faults} faults, {len(self.studio.acked):,} events acked, "
            f"{taken:,} slips taken, {len(self.slips()) - taken:,} refused, "
            f"{len(self.camera.sent):,} blackjack rounds."
        )
        for answer, seconds in self.saboteur.answered_s.items():
            print(f"The slowest {answer} took {max(seconds):.2f} s, of {len(seconds)}.")

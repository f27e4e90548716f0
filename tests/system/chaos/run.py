"""One run: start everything, break things, let it recover, and check."""

import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from random import Random
from zoneinfo import ZoneInfo

from cutcard.simulator.faults import Fault
from settlement.wallets import reference
from tests.support.servers import wait_for
from tests.system.chaos import books, checks, wallet_checks
from tests.system.chaos.cluster import Balancer, Cluster
from tests.system.chaos.faults import BRISK, STEADY, Saboteur
from tests.system.chaos.model import MARGIN_MS
from tests.system.chaos.players import Cheat, Player, SeamlessPlayer, Watcher
from tests.system.chaos.studio import CAMERA_TABLE, TABLES, Camera, Studio

PLAYERS, SEAMLESS_PLAYERS = 4, 3
#: This many faults have every kind in them, and take long enough for each of the wallet's too.
FULL_RUN = 40
#: From this many on, faults are shorter and come many at once.
LONG_RUN = 100
BEHIND = "SELECT 1 FROM rounds_stream JOIN rounds_inbox USING (source_table_id) WHERE applied < received"
REVISED = """
SELECT DISTINCT operator_id, refund_reason FROM settlement_betchange
WHERE refund_reason IN ('', 'cancelled') AND id NOT IN (
    SELECT MIN(id) FROM settlement_betchange GROUP BY bet_id, returned IS NULL
)
"""
ADJUSTED = "SELECT DISTINCT reason FROM settlement_walletcall WHERE name = 'adjust'"
OPEN_CALLS = """
SELECT name, key, state, try_count, GREATEST(EXTRACT(EPOCH FROM due_at - now()), 0)::int
FROM settlement_walletcall WHERE ended_at IS NULL
"""
BIND = """
from django.core.management import call_command
for table in {tables}:
    call_command("bindtable", "Studio", table, "--set", "margin_ms={margin_ms}")
call_command("bindtable", "Studio", "{camera_table}")
"""


def run(*, seed, faults, without=(), fsync=True):
    """Every violation, in a sentence each. The seed fixes the faults and the cards, but not the timing."""
    with Cluster(without=without) as cluster:
        cluster.start_up(seed, fsync=fsync)
        chaos = Chaos(cluster, seed, BRISK if faults >= LONG_RUN else STEADY)
        cluster.callback(chaos.camera.close)
        chaos.play(faults)
        if chaos.violations:
            for name, process in cluster.processes.items():
                errors = [line for line in process.log.splitlines() if '"exception"' in line]
                print(*(f"{name}: {line}\n" for line in errors[-3:]), sep="", end="")
        return chaos.violations


class Chaos:
    def __init__(self, cluster, seed, pace):
        self.cluster, self.seed, self.violations = cluster, seed, []
        self.saboteur = Saboteur(
            cluster, self.rng("faults"), self.violations, pace=pace, promoting=self.promoting
        )
        round_ids = {}
        kinds = {"cheat": Cheat} | {f"player-{number}": Player for number in range(PLAYERS)}
        kinds |= {f"seamless-{number}": SeamlessPlayer for number in range(SEAMLESS_PLAYERS)}
        self.players = [
            kind(name, cluster, self.link(name), self.rng(name), round_ids) for name, kind in kinds.items()
        ]
        cheat, self.seamless_players = self.players[0], self.players[-SEAMLESS_PLAYERS:]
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
                with self.running(*self.players, self.cluster.wallet):
                    self.expect("Every table takes bets", self.taking_bets())
                    self.break_things(faults)
                    if self.violations:  # the run has failed, and the other checks need all of it
                        return
                    self.expect("Every table takes bets again", self.taking_bets())
                    if not self.cluster.without:
                        self.revise_results()
            if self.violations:
                return
            self.expect("Every event is applied", lambda: not self.cluster.query(BEHIND))
            self.wait_for_wallet_calls()
            self.expect("Seamless players are shown their wallet's balance", self.balances_agree)
            self.expect("Every outcome is published", lambda: self.camera.outcomes.keys() >= self.camera.sent)
            self.expect("The socket's copy of the lobby is the true one", self.watcher_agrees)
        self.saboteur.expect_working(self.cluster.processes.values())
        rounds, wallet = checks.modelled_rounds(self.cluster, self.studio), self.cluster.wallet
        self.violations += [
            *checks.events_took_effect_once(self.cluster, self.studio),
            *checks.bets_were_paid_once(self.cluster, self.studio, self.players, rounds),
            *wallet_checks.debits_match_slips(wallet, self.studio, self.seamless_players),
            *wallet_checks.credits_close_debits(wallet, rounds),
            *wallet_checks.each_id_has_one_body(wallet),
            *wallet_checks.calls_came_in_order(self.cluster, wallet),
            *checks.blackjack_rounds_came_back(self.cluster, self.camera),
            *checks.the_audit_is_clean(self.cluster),
        ]
        if not self.cluster.without:
            self.violations += self.reconcile()
        self.sum_up(faults)
        self.sum_up_wallet(faults)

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
        if self.violations:  # a studio whose acked events are lost would wait for ever
            return
        self.expect(
            "Every client gets its last answer", lambda: not any(map(threading.Thread.is_alive, threads))
        )

    def bind(self):
        discovered = "SELECT 1 FROM tables_sourcetable WHERE game <> ''"
        wait_for(lambda: len(self.cluster.query(discovered)) > len(TABLES))
        self.cluster.python(BIND.format(tables=list(TABLES), margin_ms=MARGIN_MS, camera_table=CAMERA_TABLE))

    def break_things(self, faults):
        done, started_s = 0, time.monotonic()
        for group in self.saboteur.plan(faults):
            done += len(group)
            progress = f"{done} of {faults}, {time.monotonic() - started_s:.0f} s"
            print(f"Seed {self.seed}, {progress}: {', '.join(map(' '.join, group))}", flush=True)
            self.saboteur.apply(group)
            if not self.violations:
                self.expect("A slip is taken between two groups of faults", self.another_slip_taken())
            if self.violations:
                return
            time.sleep(self.saboteur.rng.uniform(*self.saboteur.pace.rest_s))
        self.saboteur.wait_for_rejoin()

    @contextmanager
    def promoting(self):
        links, slips, now = list(self.studio.acked), self.slips(), datetime.now(UTC)
        yield
        keys = [slip.key for slip in slips if slip.bets]
        self.violations += checks.acks_outlived_the_primary(self.cluster, links, keys, now)

    def another_slip_taken(self):
        """So that each fault meets a casino at play, and not one that the last fault has left idle."""
        known = {player: len(player.slips) for player in self.players}
        return lambda: any(slip.bets for player, count in known.items() for slip in player.slips[count:])

    def revise_results(self):
        def revised():
            return len(self.cluster.query(REVISED)) == 4 and len(self.cluster.query(ADJUSTED)) == 2

        for _ in range(10):  # the rounds that are revised may have no bet of one operator's
            for script in self.studio.scripts:
                script.queue_fault(Fault.WRONG_WINNER)
                script.queue_fault(Fault.CANCEL_AFTER_RESULT)
            with suppress(TimeoutError):
                wait_for(revised, timeout_s=10)
                return
        self.violations.append("Not both operators had settled bets corrected and voided.")

    def wait_for_wallet_calls(self):
        """A call that has failed many times in a row is not due again for minutes."""
        longest_s = max((due_s for *_, due_s in self.cluster.query(OPEN_CALLS)), default=0)
        with suppress(TimeoutError):
            wait_for(lambda: not self.cluster.query(OPEN_CALLS), timeout_s=longest_s + 60)
        for name, key, state, tries, due_s in self.cluster.query(OPEN_CALLS):
            self.violations.append(f"The {name} {key} is {state} after {tries} tries, and due in {due_s} s.")

    def reconcile(self):
        cluster = self.cluster
        ids = dict(cluster.query("SELECT name, id FROM settlement_operator"))
        today = datetime.now(ZoneInfo(cluster.env["BUSINESS_TIME_ZONE"])).date()
        for name, key in {"Casino": cluster.key, "Seamless": cluster.seamless_key}.items():
            yield from books.reconcile(cluster, cluster.webs[0], key, ids[name], today)

    def expect(self, what, condition):
        try:
            wait_for(condition)
        except TimeoutError:
            self.violations.append(f"Not so after a minute: {what}.")

    def taking_bets(self):
        since = time.time()

        def tables(players):
            return {s.table for each in players for s in each.slips if s.bets and s.first_sent_at > since}

        return lambda: tables(self.players) == set(TABLES) and tables(self.seamless_players)

    def slips(self):
        return [slip for player in self.players for slip in player.slips]

    def balances_agree(self):
        shown = {player.name: player.shown_balance() for player in self.seamless_players}
        return shown == self.cluster.wallet.balances()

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
        kinds = ", ".join(f"{count} {kind}" for kind, count in self.saboteur.applied.most_common())
        print(f"By kind: {kinds}. {self.saboteur.commits_ended} commits were cut off from the standby.")
        for answer, seconds in self.saboteur.answered_s.items():
            print(f"The slowest {answer} took {max(seconds):.2f} s, of {len(seconds)}.")

    def sum_up_wallet(self, faults):
        wallet = self.cluster.wallet
        calls = [f"{len(wallet.applied(name)):,} {name}s" for name in reference.NAMES if name != "balance"]
        print(f"The wallet applied {', '.join(calls)}.")
        seen = wallet.faults_seen(self.studio.stopped_at)
        print(f"Its faults: {', '.join(f'{count:,} {what}' for what, count in seen.items())}.")
        if faults >= FULL_RUN:
            self.violations += [f"The wallet had no {what}." for what, count in seen.items() if not count]

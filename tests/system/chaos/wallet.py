"""The seamless operator's wallet: its process, and all that it has seen."""

import json
import sqlite3
import sys
from collections import Counter
from contextlib import closing

from settlement.wallets import reference
from tests.support.servers import Server
from tests.system.chaos import faulty_wallet
from tests.system.chaos.faulty_wallet import BOOKS, CALM, JOURNAL, Fault


class Wallet(Server):
    def __init__(self, env, rng):
        super().__init__()
        self.popen_options["env"] = env
        self.rng, self.secret, self.restarts = rng, None, 0
        self.url = f"http://127.0.0.1:{self.port}"

    def command(self):
        return [sys.executable, "-m", faulty_wallet.__name__, self.port, self.secret, self.rng.random()]

    def open_account(self, player, balance):
        wallet = reference.Wallet(self.folder / BOOKS, self.secret)
        with closing(wallet.db):
            wallet.open_account(player, "FUN", balance)

    def run(self, stop):
        """Die now and then, whatever else is going on. Once stopped, behave."""
        while not stop.wait(self.rng.uniform(10, 25)):
            self.kill()
            stop.wait(self.rng.uniform(0, 2))
            self.start()
            self.restarts += 1
        (self.folder / CALM).touch()

    def query(self, sql):
        with closing(sqlite3.connect(self.folder / BOOKS)) as db:
            return db.execute(sql).fetchall()

    def balances(self):
        return dict(self.query("SELECT player, balance FROM accounts"))

    def journal(self, step=None):
        *lines, _ = (self.folder / JOURNAL).read_text().split("\n")  # the last may be half written
        return [entry for entry in map(json.loads, lines) if step in (None, entry["step"])]

    def applied(self, name):
        """The bodies of the calls of this name that its books have as done, in that order."""
        bodies = {each["id"]: each["body"] for each in self.journal("came") if each["name"] == name}
        done = self.query("SELECT id FROM calls WHERE refusal IS NULL ORDER BY rowid")
        return [json.loads(bodies[call_id]) for (call_id,) in done if call_id in bodies]

    def late_yeses(self, stopped_at):
        """The ids of the debits that it said yes to only after their round's stopping event was acked."""
        rounds = {debit["id"]: debit["round_key"] for debit in self.applied("debit")}
        return {
            each["id"]
            for each in self.journal("answered")
            if each["status"] == 200 and each["at"] > stopped_at.get(rounds.get(each["id"]), float("inf"))
        }

    def faults_seen(self, stopped_at):
        """How often each thing that should go wrong really did."""
        handled = self.journal("handled")
        counts = Counter(each["fault"] for each in handled if each["status"] == 200)
        counts[Fault.DROP_REQUEST] = sum(each["fault"] == Fault.DROP_REQUEST for each in self.journal("came"))
        return {
            **{fault.value: counts[fault] for fault in Fault},
            "debits overtaken by their rollback": sum(each["code"] == "SESSION_EXPIRED" for each in handled),
            "yeses after a round had stopped": len(self.late_yeses(stopped_at)),
            "restarts": self.restarts,
        }

"""Everything that production runs, twice over where it can be."""

import itertools
import os
import sys
from contextlib import suppress
from pathlib import Path
from random import Random

import httpx
import psycopg

from tests.support import migrated
from tests.support.installations import Cutcard, QuickInstallation, Web
from tests.support.servers import Mosquitto, Redis, wait_for
from tests.support.standby import Pair
from tests.system.chaos.books import zone_at_noon
from tests.system.chaos.faulty_wallet import TIMEOUT_S
from tests.system.chaos.wallet import Wallet

#: The one safeguard that is not in Cutcard. Without it, the standby is asynchronous.
SYNC_STANDBY = "sync_standby"
#: High enough that every correction applies by itself, which keeps the model simple.
GUARDRAILS = "correction_money = 1e11, corrections_per_round = 100, corrections_per_hour = 100000"
#: Several commands in one process, because starting one is most of what a command costs.
SIGN_UP = """
from django.core.management import call_command
call_command("addsource", "Studio", "--trust", "trusted", "--mqtt", "{mqtt}")
call_command("addoperator", "Casino")
call_command("addoperator", "Seamless")
call_command("setoperator", "Seamless", "--set", "wallet_url={wallet}", "--set", "wallet_timeout={timeout_s}")
"""


class Cluster(QuickInstallation):
    def __init__(self, *, without=()):
        super().__init__(SECRET_KEY=os.urandom(32).hex(), BUSINESS_TIME_ZONE=zone_at_noon())
        self.without = without
        self.add_to_python_path(Path(__file__).parents[3])

    def start_up(self, seed, *, fsync):
        self.databases = self.enter_context(Pair(fsync=fsync, synchronous=SYNC_STANDBY not in self.without))
        self.databases.start()
        self.redis = self.enter_context(Redis())
        self.mosquitto = self.enter_context(Mosquitto())
        database = self.databases.url(migrated.TEMPLATE)
        self.env |= {
            "DATABASE_URL": database,
            "DATABASE_REPLICA_URL": database,
            "REDIS_URL": self.redis.url(),
        }
        self.wallet = Wallet(self.env, Random(f"{seed} wallet"))
        self.callback(self.wallet.close)
        sign_up = SIGN_UP.format(mqtt=self.mosquitto.url(), wallet=self.wallet.url, timeout_s=TIMEOUT_S)
        self.token, self.key, self.seamless_key, self.wallet.secret = self.python(sign_up).split()
        self.wallet.start()
        self.query(f"UPDATE tables_source SET {GUARDRAILS}")

        self.workers = [self.launch(Cutcard, "worker", "--concurrency", 1) for _ in range(2)]
        self.beat, self.mqtt = self.launch(Cutcard, "beat"), self.launch(Cutcard, "mqtt")
        self.webs = [self.launch(Web, "serve") for _ in range(2)]
        wait_for(lambda: "Subscribed to" in self.mqtt.log)

    def launch(self, kind, *arguments):
        process = kind(self.env, *arguments)
        process.spawn = self.spawn
        process.popen_options["env"] = self.env | {"LIVENESS_FILE": str(process.folder / "alive")}
        if in_cutcard := [name for name in self.without if name != SYNC_STANDBY]:
            sabotaged = ["tests.system.chaos.sabotaged", ",".join(in_cutcard)]
            command = [sys.executable, "-m", *sabotaged, *process.arguments]
            process.command = lambda: command
        return self.enter_context(process)

    def works(self, process):
        """Whether it shows, within a minute, that it is doing its job and not merely running."""
        if type(process) is Cutcard:
            (process.folder / "alive").unlink(missing_ok=True)
            sign = (process.folder / "alive").exists
        else:
            sign = process.reaches_services if type(process) is Web else process.ready
        with suppress(TimeoutError):
            wait_for(lambda: not process.running or sign())
            return process.running
        return False

    @property
    def processes(self):
        return {
            **{f"web {number}": web for number, web in enumerate(self.webs, 1)},
            **{f"worker {number}": worker for number, worker in enumerate(self.workers, 1)},
            "beat": self.beat,
            "mqtt": self.mqtt,
            "PostgreSQL": self.databases.primary,
            "standby": self.databases.standby,
            "Redis": self.redis,
            "Mosquitto": self.mosquitto,
        }

    def query(self, sql, params=None):
        with psycopg.connect(self.databases.primary.url(migrated.TEMPLATE), autocommit=True) as connection:
            cursor = connection.execute(sql, params)
            return cursor.fetchall() if cursor.description else []


class Balancer(httpx.HTTPTransport):
    """Takes the web servers in turn, and now and then loses an answer on its way back."""

    TIMEOUT_S = 3

    def __init__(self, cluster, rng, violations, *, loss=0.03):
        super().__init__()
        self.ports = itertools.cycle([httpx.URL(web.url).port for web in cluster.webs])
        self.rng, self.violations, self.loss = rng, violations, loss

    def handle_request(self, request):
        request.url = request.url.copy_with(port=next(self.ports))
        request.extensions["timeout"] = httpx.Timeout(self.TIMEOUT_S).as_dict()
        response = super().handle_request(request)
        response.read()
        del response.extensions["network_stream"]  # which the reading may have closed
        if response.status_code == 500:
            self.violations.append(f"{request.method} {request.url.path} was answered with a 500.")
        if request.method == "POST" and self.rng.random() < self.loss:
            raise httpx.ReadError("the connection was cut", request=request)
        return response

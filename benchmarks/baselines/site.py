"""The baselines' own database and processes, on the same servers as Cutcard's."""

import subprocess
import sys
from pathlib import Path

import httpx
import psycopg

from benchmarks.rig import WEB_PROCESSES, WORKER_PROCESSES
from tests.support.installations import Installation
from tests.support.servers import Postgres, Process, Redis, free_port, wait_for

PLAYERS = """
INSERT INTO auth_user
    (id, username, password, first_name, last_name, email, is_superuser, is_staff, is_active, date_joined)
SELECT n, n, '', '', '', '', FALSE, FALSE, TRUE, now() FROM generate_series(1, {players}) n;
INSERT INTO authtoken_token (key, user_id, created) SELECT 'token-' || id, id, now() FROM auth_user;
INSERT INTO baselines_wallet (user_id, balance) SELECT id, 100000000 FROM auth_user;
ANALYZE;
"""


class Module(Process):
    def __init__(self, env: dict[str, str], line: str) -> None:
        super().__init__()
        self.line = line
        self.popen_options["env"] = env

    def command(self) -> list[str]:
        return [sys.executable, "-m", *self.line.split()]


class Site(Installation):
    def __init__(self, postgres: Postgres, redis: Redis, *, players: int = 1, apps: str = "") -> None:
        super().__init__(
            DATABASE_URL=postgres.create_database("baseline"),
            REDIS_URL=redis.url(),
            DJANGO_SETTINGS_MODULE="benchmarks.baselines.settings",
            BASELINE_APPS=apps,
            PYTHONPATH=str(Path(__file__).parents[2]),
        )
        self.callback(postgres.drop_database, "baseline")
        self._run("django", "migrate")
        self._run("django", "migrate", "--run-syncdb")
        self.db = self.enter_context(psycopg.connect(self.env["DATABASE_URL"], autocommit=True))
        self.db.execute(PLAYERS.format(players=players))

    def script(self, name: str, *arguments: object) -> str:
        return self._run(f"benchmarks.baselines.{name}", *arguments)

    def count(self, table: str) -> int:
        return self.db.execute(f"SELECT COUNT(*) FROM {table}").fetchall()[0][0]

    def work(self) -> None:
        celery = f"celery -A benchmarks.baselines.tasks worker -c {WORKER_PROCESSES} --without-mingle"
        self.enter_context(Module(self.env, f"{celery} --without-gossip --without-heartbeat"))

    def serve(self, *, worker: bool = False) -> int:
        """Start the web server, and return its port."""
        if worker:
            self.work()
        port = free_port()
        uvicorn = f"uvicorn benchmarks.baselines.asgi:application --port {port} --workers {WEB_PROCESSES}"
        web = self.enter_context(Module(self.env | {"BASELINE_WEB": "1"}, f"{uvicorn} --no-access-log"))
        wait_for(lambda: web.log.count("Application startup complete") == WEB_PROCESSES)
        httpx.get(f"http://127.0.0.1:{port}/", trust_env=False)
        return port

    def _run(self, *arguments: object) -> str:
        command = [sys.executable, "-m", *map(str, arguments)]
        return subprocess.run(command, env=self.env, stdout=subprocess.PIPE, text=True, check=True).stdout

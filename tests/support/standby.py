"""A primary and its standby, set up and failed over by the commands in docs/operations.md."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import psycopg

from tests.support import manual, migrated
from tests.support.servers import Postgres, find_program


def step(program):
    """The one block of the recipe that mentions this."""
    [block] = [block for block in manual.blocks("operations.md", "sh") if program in block]
    return block


class Pair(ExitStack):
    def __init__(self, *, synchronous=True, **options):
        super().__init__()
        self.synchronous = synchronous
        options["wal_retrieve_retry_interval"] = "200ms"
        self.primary = migrated.postgres(**options)
        with TemporaryDirectory() as nothing:
            self.standby = Postgres(copy_of=nothing, **options)
        self.servers = self.primary, self.standby
        for server in self.servers:
            self.callback(server.close)
        self.background = self.enter_context(ThreadPoolExecutor(2))

    def start(self):
        self.primary.start()
        with psycopg.connect(self.primary.url(), autocommit=True) as admin:  # a third fewer files to copy
            for name in ("template0", "template1"):
                admin.execute(f"ALTER DATABASE {name} IS_TEMPLATE false")
                admin.execute(f"DROP DATABASE {name}")
        self.rejoin()

    def url(self, database):
        """Both servers, as the manual lists them."""
        [url] = [line for line in step("DATABASE_URL=postgres").splitlines() if "DATABASE_URL=" in line]
        url = url.partition("=")[2].replace("user:password", "cutcard").replace("/name", f"/{database}")
        for name, server in zip(["one", "two"], self.servers, strict=True):
            url = url.replace(f"{name}:5432", f"127.0.0.1:{server.port}")
        return url

    def rejoin(self):
        """Make the server that is down a standby of the other."""
        old = (self.standby.folder / "data").rename(self.standby.folder / uuid4().hex)
        self.run(step("pg_basebackup"))
        self.standby.start()
        if self.synchronous:
            self.run(step("pg_stat_replication"))
        with suppress(RuntimeError):  # the pair is closing, and deletes it then
            self.background.submit(shutil.rmtree, old)

    def promote(self):
        assert not self.primary.running
        self.run(step("pg_promote"))
        self.primary, self.standby = self.standby, self.primary

    def run(self, commands):
        programs = Path(find_program("initdb")).resolve().parent
        env = {
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "PRIMARY": self.primary.url(),
            "STANDBY": self.standby.url(),
            "STANDBY_DATA": str(self.standby.folder / "data"),
        }
        if self.standby.parameters["fsync"] == "off":
            commands = f'pg_basebackup() {{ command pg_basebackup --no-sync "$@"; }}\n{commands}'
        options = {"env": env, "timeout": 300, "capture_output": True, **self.standby.popen_options}
        done = subprocess.run(["sh", "-ec", commands], **options)
        assert done.returncode == 0, done.stderr

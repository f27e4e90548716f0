"""Migrated, empty databases. Migrating takes seconds, so a run does it once, and tests take copies."""

import fcntl
import os
import shutil
from pathlib import Path

from tests.support import process_guard
from tests.support.installations import QuickInstallation
from tests.support.servers import Postgres

#: The variable that names a folder which all of a run's pytest processes share.
RUN_FOLDER = "CUTCARD_TEST_RUN"
TEMPLATE = "migrated"


def copy_sqlite(home):
    """Put a migrated SQLite database in a Cutcard home."""
    shutil.copy(_once("sqlite", _migrate_sqlite), Path(home, "cutcard.sqlite3"))


def postgres(**options):
    """A PostgreSQL server, not yet started, that holds the migrated database `TEMPLATE`."""
    return Postgres(copy_of=_once("postgres", _migrate_postgres), **options)


def _once(name, build):
    """The path that `build` fills. The first process to ask builds it, and the others wait."""
    path = Path(os.environ[RUN_FOLDER], name)
    with path.with_suffix(".lock").open("w") as lock, process_guard.processes(allowed=True):
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            build(path)
    return path


def _migrate_sqlite(path):
    with QuickInstallation() as installation:
        # Closing the connection moves the write-ahead log into the file.
        installation.python("from django.db import connection; connection.close()")
        Path(installation.home, "cutcard.sqlite3").rename(path)


def _migrate_postgres(path):
    with Postgres() as server:
        url = server.create_database(TEMPLATE)
        with QuickInstallation(DATABASE_URL=url, SECRET_KEY=os.urandom(32).hex()) as installation:
            installation.cutcard("migrate")
        server.stop()
        (server.folder / "data").rename(path)

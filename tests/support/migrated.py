"""Migrated, empty databases. Migrating takes seconds, so it is done once, and tests take copies."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from tests.support import process_guard
from tests.support.installations import QuickInstallation
from tests.support.servers import Postgres, find_program

ROOT = Path(__file__).parents[2]
KEPT = ROOT / ".pytest_cache" / "migrated"
#: What decides a migrated database's contents. The models and the roles give it its permissions.
SOURCES = [
    *("*/migrations/*.py", "*/models/*.py", "common/indexes.py", "common/triggers.py"),
    *("platform/cutcard/settings/*.py", "platform/cutcard/ops/*/base.py", "platform/**/roles.py"),
    *("platform/cutcard/backoffice/apps.py", "constraints.txt", "tests/support/migrated.py"),
]
TEMPLATE = "migrated"


def copy_sqlite(home):
    """Put a migrated SQLite database in a Cutcard home."""
    shutil.copy(_once("sqlite", _migrate_sqlite), Path(home, "cutcard.sqlite3"))


def postgres(**options):
    """A PostgreSQL server, not yet started, that holds the migrated database `TEMPLATE`."""
    return Postgres(copy_of=_once("postgres", _migrate_postgres), **options)


def _once(name, build):
    """The path that `build` fills. The first process to ask builds it, and the others wait."""
    KEPT.mkdir(parents=True, exist_ok=True)
    with (KEPT / f"{name}.lock").open("w") as lock, process_guard.processes(allowed=True):
        fcntl.flock(lock, fcntl.LOCK_EX)
        path = KEPT / name / _fingerprint()
        if not path.exists():
            shutil.rmtree(path.parent, ignore_errors=True)
            path.parent.mkdir()
            build(draft := path.with_name("draft"))
            draft.rename(path)
    return path


@cache
def _fingerprint():
    initdb = os.path.realpath(find_program("initdb") or os.devnull)  # its folder names its version
    digest = hashlib.sha256(f"{sys.prefix} {os.geteuid()} {initdb}".encode())
    for pattern in SOURCES:
        files = sorted(ROOT.glob(pattern))
        assert files, f"Nothing matches {pattern}"
        digest.update(b"".join(file.read_bytes() for file in files))
    return digest.hexdigest()


def _migrate_sqlite(path):
    with QuickInstallation() as installation:
        # Closing the connection moves the write-ahead log into the file.
        installation.python("from django.db import connection; connection.close()")
        shutil.copy(Path(installation.home, "cutcard.sqlite3"), path)


def _migrate_postgres(path):
    with Postgres() as server:
        url = server.create_database(TEMPLATE)
        with QuickInstallation(DATABASE_URL=url, SECRET_KEY=os.urandom(32).hex()) as installation:
            installation.cutcard("migrate")
        server.stop()
        subprocess.run(["cp", "-Rp", server.folder / "data", path], check=True)


if __name__ == "__main__":  # `make test` builds the two side by side, or a core would wait for each
    if sys.argv[1] == "sqlite":
        _once("sqlite", _migrate_sqlite)
    elif not Postgres.missing():
        _once("postgres", _migrate_postgres)

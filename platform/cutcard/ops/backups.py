"""Back up and restore the whole database, with PostgreSQL's or SQLite's own tools."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from psycopg.conninfo import conninfo_to_dict, make_conninfo


def back_up(file: Path) -> None:
    """Write a consistent copy of the database, while tables play. The file appears only when complete."""
    if file.exists():
        raise CommandError(f"{file} exists already.")
    if not file.parent.is_dir():
        raise CommandError(f"There is no folder {file.parent}.")
    if not connection.introspection.table_names():
        raise CommandError("The database is empty. Are DATABASE_URL and CUTCARD_HOME what the server uses?")
    draft = file.with_name(f"{file.name}.partial")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)  # it holds face-down cards and brokers' passwords
    try:
        if settings.DATABASE_URL:
            _run("pg_dump", "--format=custom", f"--file={draft}")
        else:
            with connection.cursor() as cursor:
                cursor.execute("VACUUM INTO %s", [str(draft)])
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.rename(file)
    finally:
        draft.unlink(missing_ok=True)


def restore(file: Path) -> None:
    """Restore a backup. The database must be empty, so that a ledger is never overwritten."""
    if not file.is_file():
        raise CommandError(f"There is no file {file}.")
    if connection.introspection.table_names():
        raise CommandError("The database is not empty. Restore into a new one, or a new CUTCARD_HOME.")
    if settings.DATABASE_URL:
        _run("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", str(file.absolute()))
        connection.cursor().execute("ANALYZE")
        return
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?immutable=1", uri=True)) as backup:
            backup.execute("SELECT 1 FROM settlement_entry")
            if backup.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise CommandError(f"{file} is damaged.")
            backup.backup(connection.connection)
    except sqlite3.DatabaseError as error:
        raise CommandError(f"{file} is not a backup of an embedded Cutcard: {error}.") from None


def _run(program: str, *arguments: str) -> None:
    if not shutil.which(program):
        raise CommandError(f"{program} is not on the PATH. It comes with PostgreSQL's client programs.")
    # The password goes in the environment, where other users of the machine cannot list it.
    options = conninfo_to_dict(settings.DATABASE_URL)
    password = options.pop("password", None)
    env = os.environ | ({"PGPASSWORD": str(password)} if password else {})
    command = [program, "--no-password", f"--dbname={make_conninfo('', **options)}", *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode:
        raise CommandError(" ".join(done.stderr.split()))

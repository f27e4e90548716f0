"""Back up and restore the whole database, with PostgreSQL's or SQLite's own tools."""

import logging
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from common.time_limits import time_limit
from cutcard.ops import copies
from cutcard.ops.postgres import session
from tables.models import Origin

logger = logging.getLogger(__name__)

#: The newest pg_dump whose backups of an older server are known to restore. PostgreSQL promises it of none.
NEWEST_TRIED = 18
#: pg_restore 17 and later start with this, and an older server refuses it. No row can look like it.
NEWER_SETTING = b"SET transaction_timeout = 0;\n"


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
            _dump(draft)
        else:
            with connection.cursor() as cursor:
                cursor.execute("VACUUM INTO %s", [str(draft)])
            with closing(sqlite3.connect(draft)) as copy:  # in case it is put in place by hand
                copy.executescript(copies.mark("sqlite"))
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.rename(file)
    finally:
        draft.unlink(missing_ok=True)


def restore(file: Path) -> None:
    """Restore a backup. The database must be empty, so that a ledger is never overwritten.

    The data appears already paused, so not even a process that is running can act on it.
    """
    if not file.is_file():
        raise CommandError(f"There is no file {file}.")
    if connection.introspection.table_names():
        raise CommandError("The database is not empty. Restore into a new one, or a new CUTCARD_HOME.")
    if settings.DATABASE_URL:
        _load(file)
        with time_limit(seconds=None):
            connection.cursor().execute("ANALYZE")
        return
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?immutable=1", uri=True)) as backup:
            backup.execute("SELECT 1 FROM settlement_entry")
            if backup.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise CommandError(f"{file} is damaged.")
            with closing(sqlite3.connect("")) as draft:  # a temporary file
                backup.backup(draft)
                draft.executescript(copies.mark("sqlite"))
                draft.backup(connection.connection)
    except sqlite3.DatabaseError as error:
        raise CommandError(f"{file} is not a backup of an embedded Cutcard: {error}.") from None


def treat_as_restored() -> None:
    """Pause a migrated database, and skip the ids that it may have lost."""
    Origin.objects.update(place="backup", is_paused=True)
    with connection.wrap_database_errors:
        copies.notice(connection.connection, connection.vendor)


def _dump(file: Path) -> None:
    banner = subprocess.run([_find("pg_dump"), "--version"], capture_output=True, text=True).stdout
    client = int(re.findall("[0-9]+", banner)[0])
    server = connection.get_database_version()[0]
    if not server <= client <= max(server, NEWEST_TRIED):
        raise CommandError(
            f"pg_dump {client} cannot be trusted to back up PostgreSQL {server}. "
            f"Put pg_dump {server} first on the PATH."
        )
    if client > server:
        logger.warning(
            "pg_dump is newer than PostgreSQL %s. Restore this backup with `cutcard restore`, "
            "and pg_restore %s or later on the PATH.",
            server,
            client,
        )
    with _connect("pg_dump", "--format=custom", f"--file={file}") as dump:
        _finish(dump)


def _load(file: Path) -> None:
    """Pass the backup's SQL to psql. It is one transaction, so a backup that is cut short leaves nothing."""
    options = ["--no-owner", "--no-privileges", "--file=-"]
    ending = ["RESET search_path", copies.mark("postgresql"), *copies.skip_ids("postgresql"), "COMMIT;\n"]
    with (
        _connect("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=on", stdin=subprocess.PIPE) as psql,
        subprocess.Popen(
            [_find("pg_restore"), *options, file.absolute()], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as script,
    ):
        assert psql.stdin
        assert script.stdout
        with suppress(BrokenPipeError):  # psql has stopped, and says why
            psql.stdin.write(b"BEGIN;\n")
            for line in script.stdout:
                if line != NEWER_SETTING:
                    psql.stdin.write(line)
            psql.stdin.flush()
            _finish(script)
            psql.stdin.write(";\n".join(ending).encode())
            psql.stdin.flush()
        _finish(psql)


def _connect(program: str, *arguments: str, **pipes: Any) -> "subprocess.Popen[bytes]":
    """Start one of PostgreSQL's programs on Cutcard's database."""
    options = conninfo_to_dict(session.conninfo())
    del options["client_encoding"]  # a backup keeps the database's own
    # The password goes in the environment, where other users of the machine cannot list it.
    password = options.pop("password", None)
    env = os.environ | ({"PGPASSWORD": str(password)} if password else {})
    command = [_find(program), "--no-password", f"--dbname={make_conninfo('', **options)}", *arguments]
    return subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **pipes)


def _finish(process: "subprocess.Popen[bytes]") -> None:
    _, complaint = process.communicate()
    if process.returncode:
        raise CommandError(" ".join(complaint.decode(errors="replace").split()))


def _find(program: str) -> str:
    if not (path := shutil.which(program)):
        raise CommandError(f"{program} is not on the PATH. It comes with PostgreSQL's client programs.")
    return path

"""CUTCARD_HOME, where an installation with no services keeps its secret key and its database."""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from common.time_limits import time_limit
from cutcard.ops import copies


@contextmanager
def locked(name: str, *, wait: bool = True) -> Iterator[None]:
    """Hold a file lock in CUTCARD_HOME. Without `wait`, raise BlockingIOError if another process has it."""
    settings.CUTCARD_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (settings.CUTCARD_HOME / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def secret_key() -> str:
    """Return the secret key in CUTCARD_HOME, and create it on first use."""
    with locked("setup"):
        if not settings.SECRET_KEY_FILE.exists():
            draft = settings.SECRET_KEY_FILE.with_suffix(".new")
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50))
            draft.rename(settings.SECRET_KEY_FILE)
        return settings.SECRET_KEY_FILE.read_text()


def migrate() -> None:
    """Create or migrate the database. Print nothing, because the command's output may be a token."""
    with locked("setup"):
        if not is_migrated():
            with time_limit(seconds=None):
                call_command("migrate", interactive=False, verbosity=0)
        with connection.wrap_database_errors:
            copies.notice(connection.connection, connection.vendor)


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())

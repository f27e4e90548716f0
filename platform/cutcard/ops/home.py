"""CUTCARD_HOME, where an installation with no services keeps its secret key and its database."""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


@contextmanager
def locked(name: str, *, wait: bool = True) -> Iterator[None]:
    """Keep other processes out. Without `wait`, raises BlockingIOError if one is in."""
    settings.CUTCARD_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (settings.CUTCARD_HOME / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def secret_key() -> str:
    """This home's key, made on first use."""
    with locked("setup"):
        if not settings.SECRET_KEY_FILE.exists():
            draft = settings.SECRET_KEY_FILE.with_suffix(".new")
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50))
            draft.rename(settings.SECRET_KEY_FILE)
        return settings.SECRET_KEY_FILE.read_text()


def migrate() -> None:
    """Create the database or bring it up to date, in silence: standard output may be a token's."""
    with locked("setup"):
        if not is_migrated():
            call_command("migrate", interactive=False, verbosity=0)


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())

"""Changes the time limits that a PostgreSQL server sets for ordinary statements."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error, connection

#: `lock_timeout` is left as the server has it: work that waits for a lock may be holding up others.
SET_LIMITS = """
SELECT set_config(name, %s, false) FROM pg_settings
WHERE name IN ('statement_timeout', 'transaction_timeout')
"""


@contextmanager
def time_limit(*, seconds: int | None) -> Iterator[None]:
    """Allow each statement in the block this long, or with None as long as it takes. Do not nest it."""
    if connection.vendor != "postgresql":
        yield
        return
    _set(f"{seconds or 0}s")
    try:
        yield
    finally:
        with suppress(Error):  # the limit has ended already, with the connection or the transaction
            _set(None)


def limit_lock_waits(*, milliseconds: int) -> None:
    """Wait no longer than this for any lock, until the transaction ends."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT set_config('lock_timeout', %s, true)", [f"{milliseconds}ms"])


def _set(limit: str | None) -> None:
    """Set the limits, or with None return them to the server's."""
    with connection.cursor() as cursor:
        cursor.execute(SET_LIMITS, [limit])

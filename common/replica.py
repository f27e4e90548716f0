"""Reads from the standby that DATABASE_REPLICA_URL names, so that long reads cost the primary nothing."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, OperationalError, connections

from common import outages

CATCH_UP_S = 5.0
POLL_S = 0.02

#: Which database this is, which server has it, and how far its log has got.
POSITION = """
SELECT
    system_identifier || ' ' || current_database(),
    CASE WHEN NOT pg_is_in_recovery() THEN pg_postmaster_start_time() END,
    CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END - '0/0'
FROM pg_control_system()
"""


class ReplicaUnavailable(OperationalError):
    """The replica is down, is behind, or gave up a query. The primary is not at fault."""


@contextmanager
def reading() -> Iterator[None]:
    """Send this thread's queries in the block to the replica. Without one, the block does nothing.

    The replica's connection takes the place of the default one, so raw SQL and `atomic` follow too. The block
    sees all that was committed before it began, and cannot write. Evaluate querysets inside it, and do not
    yield from it. Nothing that decides money belongs in it: locks taken there hold nobody back.
    """
    primary = connections[DEFAULT_DB_ALIAS]
    if not settings.DATABASE_REPLICA or primary.settings_dict.get("IS_REPLICA"):
        yield
        return
    assert not primary.in_atomic_block, "a transaction must read from the database that it writes to"
    position = _position(primary)
    options = primary.settings_dict | settings.DATABASE_REPLICA | {"IS_REPLICA": True}
    with closing(type(primary)(options)) as replica:
        connections[DEFAULT_DB_ALIAS] = replica
        try:
            with replica.cursor() as cursor:  # after a failover, it may be the primary
                cursor.execute("SET default_transaction_read_only = on")
            _catch_up(replica, *position)
            yield
        except (ReplicaUnavailable, outages.TimedOut):
            raise
        except OperationalError as error:
            if getattr(error.__cause__, "sqlstate", None) == outages.READ_ONLY:
                raise RuntimeError("Nothing may be written inside `replica.reading`.") from error
            reason = outages.first_line(error).rstrip(".")
            raise ReplicaUnavailable(f"DATABASE_REPLICA_URL failed: {reason}.") from error
        finally:
            connections[DEFAULT_DB_ALIAS] = primary


def _catch_up(replica: Any, database: str, server: object, logged: int) -> None:
    deadline_s = time.monotonic() + CATCH_UP_S
    while True:
        its_database, its_server, replayed = _position(replica)
        if its_database != database or its_server not in (None, server):
            raise ReplicaUnavailable("DATABASE_REPLICA_URL names no standby of DATABASE_URL's database.")
        if replayed >= logged:
            return
        if time.monotonic() > deadline_s:
            raise ReplicaUnavailable(f"DATABASE_REPLICA_URL is over {CATCH_UP_S:g} seconds behind.")
        time.sleep(POLL_S)


def _position(database: Any) -> Any:
    with database.cursor() as cursor:
        cursor.execute(POSITION)
        return cursor.fetchone()

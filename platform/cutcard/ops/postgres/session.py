"""Gives each new PostgreSQL session the settings that Cutcard's guarantees rest on.

They are set by statements, because a pooler refuses or ignores the `options` of a connection.
"""

import threading
from typing import Any

import psycopg
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection as django_connection
from psycopg.conninfo import make_conninfo

from common.locks import LOCK_WAIT_S

SET_DEFAULTS = """
-- A bet reads the gate after it has its locks. Any stricter level would show it an older gate.
SET default_transaction_isolation = 'read committed';
-- The only styles that psycopg reads.
SET DateStyle = ISO;
SET IntervalStyle = postgres;
-- On large tables, compiling a report or a step of the audit takes longer than running it.
SET jit = off;
"""
SET_SAFEGUARDS = """
-- An ack promises that the event is on disk, and every value but `off` waits for that. The server's own value
-- is set too, so that turning it off later does not reach this session.
SELECT set_config(name, replace(setting, 'off', 'on'), false) FROM pg_settings
WHERE name = 'synchronous_commit';
-- A frozen process must not keep holding a round's or a wallet's lock. DATABASE_URL may choose the limit.
SELECT set_config(name, '10s', false) FROM pg_settings
WHERE name = 'idle_in_transaction_session_timeout' AND source <> 'client';
"""
#: A shorter limit of the server's is kept.
SET_LOCK_TIMEOUT = """
SELECT set_config(name, LEAST(NULLIF(CAST(setting AS integer), 0), %s) || 'ms', false)
FROM pg_settings WHERE name = 'lock_timeout' AND source <> 'client'
"""
#: In Django's parameters for a connection, and unknown to libpq.
PSYCOPG_ONLY = ("context", "cursor_factory", "prepare_threshold")

_pooler_keeps_sessions = threading.Event()


def conninfo() -> str:
    """Return Django's connection parameters as a libpq string, for a connection that Django does not make."""
    parameters = django_connection.get_connection_params()
    return make_conninfo(**{name: value for name, value in parameters.items() if name not in PSYCOPG_ONLY})


def configure(connection: psycopg.Connection[Any]) -> None:
    """Set up a connection that is in autocommit mode."""
    _require_own_session(connection)
    connection.execute(SET_DEFAULTS, prepare=False)
    connection.execute(SET_SAFEGUARDS, prepare=False)
    if settings.ROLE == "web":  # a request that waits has a thread that others need
        set_lock_timeout(connection, seconds=LOCK_WAIT_S)


def set_lock_timeout(connection: psycopg.Connection[Any], *, seconds: float) -> None:
    connection.execute(SET_LOCK_TIMEOUT, [int(1000 * seconds)], prepare=False)


def show(connection: psycopg.Connection[Any], setting: str) -> str:
    [(value,)] = connection.execute("SELECT current_setting(%s)", [setting], prepare=False)
    return str(value)


def is_read_only(connection: psycopg.Connection[Any]) -> bool:
    return show(connection, "transaction_read_only") == "on"


def _require_own_session(connection: psycopg.Connection[Any]) -> None:
    """Refuse a pooler that moves clients between sessions, and so would lose the settings.

    A pooler shows itself by making up the process id that it gives a client. It does not tell its mode, so
    two clients take turns to ask which process serves them.
    """
    if _pooler_keeps_sessions.is_set() or _server_process(connection) == connection.info.backend_pid:
        return
    with psycopg.connect(conninfo(), autocommit=True) as other:
        seen = {(each, _server_process(each)) for each in [connection, connection, other] * 5}
    if not len(seen) == len({process for _, process in seen}) == 2:
        raise ImproperlyConfigured(
            "DATABASE_URL names a pooler that shares sessions between clients. "
            "Use PgBouncer's pool_mode = session, or connect to PostgreSQL itself."
        )
    _pooler_keeps_sessions.set()


def _server_process(connection: psycopg.Connection[Any]) -> int:
    # A standby refuses every query at its default level, if that is serializable.
    query = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SELECT pg_backend_pid()"
    cursor = connection.execute(query, prepare=False)
    cursor.nextset()
    [(process,)] = cursor
    return int(process)

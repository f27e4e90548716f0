"""Checks that PostgreSQL responds. It runs on the event loop, because every thread may be blocked on it."""

import asyncio
import os
import socket
import time
from functools import lru_cache
from typing import Any

import psycopg
from django.conf import settings

from cutcard.ops.postgres import session

PROBE_AFTER_S = 1
PROBE_TIMEOUT_S = 2


async def wait_unless_database_down(work: asyncio.Future[Any]) -> bool:
    """Wait for the work and return True. If the database stops responding, cancel it and return False."""
    # No timeout in a driver can tell a frozen server from a long wait for a lock. A new connection can.
    while not (await asyncio.wait([work], timeout=PROBE_AFTER_S))[0]:
        if not await database_answers() and work.cancel():
            return False
    return True


async def database_answers() -> bool:
    if not settings.DATABASE_URL:
        return True
    return await asyncio.shield(probe_during(int(time.monotonic())))


@lru_cache(maxsize=1)
def probe_during(second: int) -> asyncio.Task[bool]:
    """Return the probe for this second, so that all callers in one second share one connection."""
    return asyncio.create_task(probe())


async def probe() -> bool:
    """Connect and ask something. A pooler accepts connections even while its server is down."""
    try:
        async with await psycopg.AsyncConnection.connect(
            session.conninfo(), autocommit=True, connect_timeout=PROBE_TIMEOUT_S
        ) as connection:
            # To cancel the query, psycopg would wait for the server. Cutting the connection needs no reply.
            with socket.socket(fileno=os.dup(connection.fileno())) as line:
                cut = asyncio.get_running_loop().call_later(PROBE_TIMEOUT_S, line.shutdown, socket.SHUT_RDWR)
                try:
                    await connection.execute("SHOW server_version")
                finally:
                    cut.cancel()
            return True
    except psycopg.OperationalError:
        return False

"""Checks that PostgreSQL responds. It runs on the event loop, because every thread may be blocked on it."""

import asyncio
import time
from functools import lru_cache
from typing import Any

import psycopg
from django.conf import settings

PROBE_AFTER_S = 1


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
    try:
        async with await psycopg.AsyncConnection.connect(settings.DATABASE_URL, connect_timeout=2):
            return True
    except psycopg.OperationalError:
        return False

"""Sums every process's counts in Redis, so that any web server can report the installation's totals."""

import os
from collections import Counter
from contextlib import suppress
from functools import cache
from typing import Any
from uuid import uuid4

import redis
from django.conf import settings

from common import counters

COUNTS, SOCKETS = f"{settings.REDIS_PREFIX}counts", f"{settings.REDIS_PREFIX}sockets:"
#: A web process that has not reported for this long is taken as stopped, and its sockets are not counted.
GONE_AFTER_S = 10

#: The forks of one server share this.
_server = uuid4().hex
_embedded: Counter[str] = Counter()


def report(*, sockets: int | None = None) -> None:
    """Add this process's counts to the totals. If Redis is unavailable they are lost: they are not money."""
    counts: Any = counters.collect_and_reset()
    if settings.EMBEDDED:
        _embedded.update(counts)
        if sockets is not None:
            _embedded["sockets"] = sockets
        return
    with suppress(redis.RedisError), _redis().pipeline(transaction=False) as pipeline:
        for name, amount in counts.items():
            pipeline.hincrbyfloat(COUNTS, name, amount)
        if sockets is not None:
            pipeline.set(f"{SOCKETS}{_server}:{os.getpid()}", sockets, ex=GONE_AFTER_S)
        pipeline.execute()


def read() -> dict[str, float] | None:
    """Return the totals, or None while Redis is unavailable."""
    if settings.EMBEDDED:
        return dict(_embedded)
    try:
        counts = {name: float(amount) for name, amount in _redis().hgetall(COUNTS).items()}
        sockets = sum(int(_redis().get(key) or 0) for key in set(_redis().scan_iter(f"{SOCKETS}*")))
    except redis.RedisError:
        return None
    return counts | {"sockets": sockets}


@cache
def _redis() -> Any:
    return redis.Redis.from_url(
        settings.REDIS_URL, decode_responses=True, socket_timeout=0.5, socket_connect_timeout=0.5
    )

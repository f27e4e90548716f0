"""Adds every process's counts up in Redis, so that any one web server can answer for the installation."""

from collections import Counter
from contextlib import suppress
from functools import cache
from typing import Any
from uuid import uuid4

import redis
from django.conf import settings

from common import counters

COUNTS, SOCKETS = "cutcard:counts", "cutcard:sockets:"
#: A web process that has not reported for this long is gone, and its sockets with it.
GONE_AFTER_S = 10

_process = uuid4().hex
_embedded: Counter[str] = Counter()


def report(*, sockets: int | None = None) -> None:
    """Hand in this process's counts. If Redis is away they are lost: they are not books."""
    counts: Any = counters.take()
    if settings.EMBEDDED:
        _embedded.update(counts)
        if sockets is not None:
            _embedded["sockets"] = sockets
        return
    with suppress(redis.RedisError), _redis().pipeline(transaction=False) as pipeline:
        for name, amount in counts.items():
            pipeline.hincrbyfloat(COUNTS, name, amount)
        if sockets is not None:
            pipeline.set(SOCKETS + _process, sockets, ex=GONE_AFTER_S)
        pipeline.execute()


def read() -> dict[str, float] | None:
    """None while Redis is away."""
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

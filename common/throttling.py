"""Rate limits for each credential.

Counts are kept in each process, so that they cost no round trip and need no Redis. They only stop a client
that sends too fast. Every limit on money is enforced under a database lock instead.
"""

import threading
import time
from collections import OrderedDict
from typing import Literal

from django.conf import settings

from common.errors import Refusal

Caller = Literal["player", "operator", "source"]

#: A caller who has been idle may send the requests of this many seconds at once.
BURST_S = 5
MAX_CREDENTIALS = 50_000


class Buckets:
    """Token buckets, at most `most` of them.

    Beyond that the least recently used is dropped, which can only allow more requests, never fewer.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._levels: OrderedDict[int, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def take(self, key: int, *, rate: int, now_s: float) -> bool:
        full = rate * BURST_S
        with self._lock:
            level, then_s = self._levels.pop(key, (full, now_s))
            level = min(full, level + max(now_s - then_s, 0) * rate)
            allowed = level >= 1
            self._levels[key] = (level - allowed, now_s)
            if len(self._levels) > self._most:
                self._levels.popitem(last=False)
        return allowed


_buckets = Buckets(MAX_CREDENTIALS)


def count_request(caller: Caller, token: str) -> None:
    """Count one request, or raise a 429. Authenticate first, so that invalid tokens use no memory."""
    rate = settings.RATE_LIMITS[caller]
    if rate and not _buckets.take(hash(token), rate=rate, now_s=time.monotonic()):
        raise Refusal("RATE_LIMITED", f"Send at most {rate} requests a second.", 429)

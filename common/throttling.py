"""Rate limits for each credential, and for each address that sends none.

Counts are kept in each process, so that they cost no round trip and need no Redis. They only stop a client
that sends too fast. Every limit on money is enforced under a database lock instead.
"""

import ipaddress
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

    def take(self, key: int, *, rate: int, now_s: float, cost: int = 1) -> bool:
        """Tell whether a request is allowed, and if so count it. With no `cost`, only tell."""
        full = rate * BURST_S
        with self._lock:
            level, then_s = self._levels.pop(key, (full, now_s))
            level = min(full, level + max(now_s - then_s, 0) * rate)
            allowed = level >= 1
            self._levels[key] = (level - allowed * cost, now_s)
            if len(self._levels) > self._most:
                self._levels.popitem(last=False)
        return allowed


_buckets = Buckets(MAX_CREDENTIALS)
#: Apart from the credentials' buckets, so that many addresses cannot push those out.
_addresses = Buckets(MAX_CREDENTIALS)
_valid_tokens: OrderedDict[int, None] = OrderedDict()
_valid_tokens_lock = threading.Lock()


def count_request(caller: Caller, token: str) -> None:
    """Count one request, or raise a 429. Authenticate first, so that invalid tokens use no memory."""
    rate = settings.RATE_LIMITS[caller]
    if rate and not _buckets.take(hash(token), rate=rate, now_s=time.monotonic()):
        raise Refusal("RATE_LIMITED", f"Send at most {rate} requests a second.", 429)


def count_anonymous(address: str) -> None:
    """Count one request that had no valid token, or raise a 429."""
    if is_over_limit(address, cost=1):
        rate = settings.RATE_LIMITS["anonymous"]
        raise Refusal("RATE_LIMITED", f"Send at most {rate} requests a second without a valid token.", 429)


def is_over_limit(address: str, *, cost: int = 0) -> bool:
    rate = settings.RATE_LIMITS.get("anonymous")
    key = hash(network_of(address))
    return bool(rate and not _addresses.take(key, rate=rate, now_s=time.monotonic(), cost=cost))


def network_of(address: str) -> str:
    """Return what counts as one caller: an IPv4 address, or the /64 that one IPv6 subscriber has."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


def note_valid(token: str) -> None:
    """Remember that a token is valid. This only exempts it from its address's limit."""
    with _valid_tokens_lock:
        _valid_tokens[hash(token)] = None
        _valid_tokens.move_to_end(hash(token))
        if len(_valid_tokens) > MAX_CREDENTIALS:
            _valid_tokens.popitem(last=False)


def was_valid(token: str) -> bool:
    return hash(token) in _valid_tokens


def forget(token: str) -> None:
    with _valid_tokens_lock:
        _valid_tokens.pop(hash(token), None)

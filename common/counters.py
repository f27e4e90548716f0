"""Counters for this process, kept until the platform collects them for Prometheus."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping

_lock = threading.Lock()
_counts: defaultdict[str, float] = defaultdict(float)

#: The upper bounds of the histogram of settlement times.
SETTLEMENT_BUCKETS_S = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, float("inf"))
WALLET_BUCKETS_S = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, float("inf"))


def count(name: str, amount: float = 1) -> None:
    with _lock:
        _counts[name] += amount


def record_settlement_time(seconds: float) -> None:
    count("settlement_seconds", seconds)
    _count_within("settled_within", SETTLEMENT_BUCKETS_S, seconds)


def record_wallet_call(operator_id: int, name: str, outcome: str, *, seconds: float | None) -> None:
    """Count one try of a call to an operator's wallet. One that was not sent has no time."""
    count(f"wallet_calls:{operator_id}:{name}:{outcome}")
    if seconds is not None:
        count(f"wallet_seconds:{operator_id}", seconds)
        _count_within(f"wallet_within:{operator_id}", WALLET_BUCKETS_S, seconds)


def _count_within(name: str, bounds: Iterable[float], seconds: float) -> None:
    for bound in bounds:
        count(f"{name}:{bound}", seconds <= bound)


def buckets(counts: Mapping[str, float], name: str, bounds: Iterable[float]) -> list[tuple[str, float]]:
    """Return a histogram's counts, with their upper bounds as Prometheus writes them."""
    return [(str(float(bound)).replace("inf", "+Inf"), counts.get(f"{name}:{bound}", 0)) for bound in bounds]


def collect_and_reset() -> dict[str, float]:
    """Return everything counted since the last call, and reset the counters."""
    with _lock:
        taken = dict(_counts)
        _counts.clear()
    return taken

"""The metrics of each seamless operator's wallet."""

from collections.abc import Iterator
from datetime import datetime
from itertools import product

from django.db.models import Count, Min
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from common import counters
from settlement.models import Operator, Outcome, WalletCall
from settlement.wallets import calls, outbox, watch

NAMES = (calls.Balance.name, *WalletCall.Name.values)


def backlog(now: datetime) -> Iterator[Metric]:
    age = GaugeMetricFamily(
        "cutcard_wallet_oldest_unanswered_call_seconds",
        "The age of the oldest call that waits for the wallet, and not for finance or for an earlier call.",
        labels=["operator"],
    )
    stuck = GaugeMetricFamily(
        "cutcard_wallet_stuck_calls",
        "Calls that are refused, or unanswered for too long.",
        labels=["operator"],
    )
    waiting = outbox.first_in_line().filter(state=WalletCall.State.UNANSWERED, due_at__isnull=False)
    oldest = dict(waiting.values_list("operator").annotate(Min("created_at")))
    counts = dict(watch.stuck(now).values_list("operator").annotate(Count("pk")))
    for pk, operator in _seamless():
        age.add_metric([operator], max((now - oldest.get(pk, now)).total_seconds(), 0))
        stuck.add_metric([operator], counts.get(pk, 0))
    yield from (age, stuck)


def activity(counts: dict[str, float]) -> Iterator[Metric]:
    tries = CounterMetricFamily(
        "cutcard_wallet_calls", "Tries of calls to a wallet.", labels=["operator", "name", "outcome"]
    )
    times = HistogramMetricFamily(
        "cutcard_wallet_call_seconds",
        "From the start of a try to its answer or timeout.",
        labels=["operator"],
    )
    for pk, operator in _seamless():
        # Every series starts at zero, or Prometheus would see no rise in a wallet's first failures.
        for name, outcome in product(NAMES, Outcome.values):
            tries.add_metric([operator, name, outcome], counts.get(f"wallet_calls:{pk}:{name}:{outcome}", 0))
        buckets = counters.buckets(counts, f"wallet_within:{pk}", counters.WALLET_BUCKETS_S)
        times.add_metric([operator], buckets, counts.get(f"wallet_seconds:{pk}", 0))
    yield from (tries, times)


def _seamless() -> list[tuple[int, str]]:
    return list(Operator.seamless().order_by("name").values_list("pk", "name"))

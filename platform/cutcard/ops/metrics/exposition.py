"""GET /metrics. Gauges are read from the database on each request, and counters from `totals`."""

from collections.abc import Iterator
from datetime import datetime

from django.conf import settings
from django.db.models import F, Min, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from common import counters, errors
from cutcard.ops.metrics import totals, wallets
from rounds.models import BlackjackRound, Event, Stream
from rounds.table_kinds import TableKind
from settlement.models import AuditCheckpoint, Dispute
from tables import outbound_pause
from tables.models import Incident, Source
from tables.sources import bearer_token


def view(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return errors.problem(404, "NOT_FOUND", "Metrics are off until METRICS_TOKEN is set.")
    if not constant_time_compare(
        bearer_token(request.headers.get("Authorization", "")), settings.METRICS_TOKEN
    ):
        return errors.problem(
            401, "UNAUTHENTICATED", "Send METRICS_TOKEN as `Authorization: Bearer <token>`."
        )
    return HttpResponse(generate_latest(Installation()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        now = timezone.now()
        yield from _queue(now)
        yield from _sources(now)
        yield from _disputes_and_incidents(now)
        yield from wallets.backlog(now)
        yield _gauge(
            "outbound_paused", "Whether MQTT, alerts and wallet calls wait.", outbound_pause.is_paused()
        )
        counts = totals.read()
        if not settings.EMBEDDED:
            yield _gauge("redis_up", "Whether Redis answers.", counts is not None)
        if counts is not None:
            yield from _activity(counts)
            yield from wallets.activity(counts)


def _queue(now: datetime) -> Iterator[Metric]:
    next_event = Event.objects.filter(source_table=OuterRef("pk"), position=OuterRef("applied") + 1)
    behind = Stream.objects.annotate(
        waiting=F("source_table__inbox__received") - F("applied"),
        since=Subquery(next_event.values("arrived_at")),
    )
    streams = list(behind.filter(waiting__gt=0).values_list("waiting", "since"))
    camera_rounds = BlackjackRound.objects.filter(
        status=BlackjackRound.Status.WAITING, source_table__table__game__in=TableKind.CAMERA.games
    )
    # A camera's round is not waiting for a worker while it waits for its table to be bound.
    arrivals = camera_rounds.values_list("arrived_at", "source_table__table__bound_at")
    streams += [(1, max(filter(None, times))) for times in arrivals]
    oldest = min((since for _, since in streams), default=now)
    yield _gauge("queue_lag_events", "Events that are acked and not yet applied.", sum(n for n, _ in streams))
    yield _gauge("oldest_unprocessed_event_seconds", "The age of the oldest of them.", _age(oldest, now))
    parked = Stream.objects.exclude(parked_at=None).count()
    yield _gauge("parked_streams", "Streams that wait behind an event which keeps failing.", parked)


def _sources(now: datetime) -> Iterator[Metric]:
    skew = GaugeMetricFamily(
        "cutcard_source_skew_seconds", "How slow a source's clock seems.", labels=["source"]
    )
    limit = GaugeMetricFamily(
        "cutcard_source_skew_limit_seconds", "The most skew allowed.", labels=["source"]
    )
    silent = GaugeMetricFamily(
        "cutcard_source_silent", "Whether a source has fallen silent.", labels=["source"]
    )
    in_use = Source.objects.filter(retired_at=None)
    for source in in_use.exclude(heard_at=None):
        skew.add_metric([source.name], source.skew_ms / 1000)
        limit.add_metric([source.name], source.max_skew_ms / 1000)
        silent.add_metric([source.name], source.is_silent(now))
    yield from (skew, limit, silent)
    yield _gauge("mqtt_sources", "Sources that have a broker.", in_use.exclude(mqtt_url="").count())


def _disputes_and_incidents(now: datetime) -> Iterator[Metric]:
    disputes, incidents = Dispute.objects.filter(closed_at=None), Incident.objects.filter(resolved_at=None)
    oldest = disputes.aggregate(at=Min("opened_at"))["at"] or now
    yield _gauge("open_disputes", "Disputes that wait for finance.", disputes.count())
    yield _gauge("oldest_open_dispute_seconds", "The age of the oldest of them.", _age(oldest, now))
    yield _gauge("open_incidents", "Incidents that wait for an admin.", incidents.count())
    failed = incidents.filter(code="AUDIT_FAILED").exists()
    yield _gauge("audit_failed", "Whether an incident says that the books do not add up.", failed)
    proved_at = AuditCheckpoint.objects.values_list("proved_at", flat=True).first()
    yield _gauge(
        "audit_proved_timestamp_seconds",
        "The time up to which the hourly audit has proved the books, or 0.",
        proved_at.timestamp() if proved_at else 0,
    )


def _activity(counts: dict[str, float]) -> Iterator[Metric]:
    yield _gauge("sockets", "Players' sockets that are open.", counts.get("sockets", 0))
    yield CounterMetricFamily("cutcard_bets", "Bets accepted.", counts.get("bets", 0))
    yield CounterMetricFamily(
        "cutcard_sweeps", "Sweeps, which need beat and a worker.", counts.get("sweeps", 0)
    )
    yield CounterMetricFamily("cutcard_audits", "Hourly audits that finished.", counts.get("audits", 0))
    yield CounterMetricFamily(
        "cutcard_mqtt_turns", "Turns of the MQTT consumer.", counts.get("mqtt_turns", 0)
    )
    refusals = CounterMetricFamily("cutcard_refused_slips", "Slips refused.", labels=["code"])
    for name, amount in sorted(counts.items()):
        if name.startswith("refused:"):
            refusals.add_metric([name.removeprefix("refused:")], amount)
    yield refusals
    yield CounterMetricFamily(
        "cutcard_shed_requests", "Requests that found their queue full.", counts.get("shed", 0)
    )
    yield HistogramMetricFamily(
        "cutcard_settlement_seconds",
        "From the arrival of a result, correction or cancel for a round with bets, to its commit.",
        counters.buckets(counts, "settled_within", counters.SETTLEMENT_BUCKETS_S),
        counts.get("settlement_seconds", 0),
    )


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"cutcard_{name}", meaning, value)


def _age(moment: datetime, now: datetime) -> float:
    return max((now - moment).total_seconds(), 0)

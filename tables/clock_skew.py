"""Measures how far a source's clock is from ours (its skew), and converts its times to ours."""

from datetime import datetime, timedelta

from django.db import transaction

from tables import source_health, standing_incidents
from tables.models import Source

SAMPLES = 20
MILLISECOND = timedelta(milliseconds=1)
#: `heard_at` is written no more often than this, so a busy source's requests do not queue on its row.
HEARD_AT_STEP = timedelta(milliseconds=100)
#: A time further away is limited to this. The excess changes nothing, and could overflow `datetime`.
HORIZON = timedelta(days=365)


def on_our_clock(theirs: datetime, *, skew_ms: int, near: datetime) -> datetime:
    """Convert a source's time to our clock, at most HORIZON away from `near`."""
    return near + max(-HORIZON, min(HORIZON, theirs - near + skew_ms * MILLISECOND))


@transaction.atomic
def record_heartbeat(source_id: int, *, sent_at: datetime, now: datetime) -> Source:
    """Update a source's skew and latency from a heartbeat, and report a skew that is over its limit.

    The smallest recent sample is the best estimate of skew, since network delay can only add to a sample.
    """
    source = Source.objects.select_for_update(no_key=True).get(pk=source_id)
    sample_ms = (now - sent_at) // MILLISECOND
    source.clock_samples_ms = [*source.clock_samples_ms, sample_ms][-SAMPLES:]
    source.skew_ms = min(source.clock_samples_ms)
    source.latency_ms = sample_ms - source.skew_ms
    source.heard_at = now
    source.save(update_fields=["clock_samples_ms", "skew_ms", "latency_ms", "heard_at"])
    if condition := source_health.skew(source, now):
        standing_incidents.note(condition, now=now)
    return source


def note_heard(source: Source, now: datetime) -> None:
    """Record that a request has come from the source. Do nothing before its first heartbeat."""
    if source.heard_at and now - source.heard_at >= HEARD_AT_STEP:
        Source.objects.filter(pk=source.pk, heard_at__lt=now).update(heard_at=now)
        source.heard_at = now

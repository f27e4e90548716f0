"""The conditions that a whole source can be in: its clock, its silence and its broker."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from common.phrases import number, restore
from tables import phrases
from tables.conditions import Condition, Kind
from tables.models import Source
from tables.models.sources import SILENT_AFTER, BrokerState

#: The MQTT consumer writes `mqtt_checked_at` this often. After three misses it is taken to be gone.
CHECK_IN_EVERY = timedelta(seconds=5)
CONSUMER_GONE_AFTER = 3 * CHECK_IN_EVERY


def silence(source: Source, now: datetime) -> Condition | None:
    if not source.is_silent(now):
        return None
    return Condition(Kind.SOURCE_SILENT, phrases.SILENT(seconds=SILENT_AFTER.seconds), source)


def skew(source: Source, now: datetime) -> Condition | None:
    """Return the condition of a clock that is too far off. A silent source's clock is not known."""
    if abs(source.skew_ms) <= source.max_skew_ms or source.is_silent(now):
        return None
    phrase = phrases.CLOCK_BEHIND if source.skew_ms > 0 else phrases.CLOCK_AHEAD
    message = phrase(skew=number(source.skew_ms, "d"), limit=number(source.max_skew_ms, "d"))
    return Condition(Kind.CLOCK_SKEW, message, source)


def broker(source: Source, now: datetime) -> Condition | None:
    """Return why a source's broker is not being read, or None if it is, or if there is none to read."""
    if not source.mqtt_url or source.retired_at:
        return None
    state = source.mqtt_state
    is_gone = source.mqtt_checked_at is None or now - source.mqtt_checked_at >= CONSUMER_GONE_AFTER
    if is_gone or state == BrokerState.STOPPED:
        message = phrases.BROKER_NOT_READ(url=source.mqtt_url)
        return Condition(Kind.MQTT_CONSUMER_DOWN, message, source, has_lasted=is_gone)
    if state == BrokerState.CONNECTED:
        return None
    fault = restore(source.mqtt_fault, source.mqtt_fault_phrase) or phrases.STILL_CONNECTING()
    message = phrases.BROKER_UNAVAILABLE(url=source.mqtt_url, fault=fault)
    return Condition(Kind.BROKER_UNAVAILABLE, message, source, has_lasted=state == BrokerState.UNAVAILABLE)


def conditions(source: Source, others: Iterable[Source], now: datetime) -> Iterator[Condition]:
    """Yield a source's conditions. Silence is left to its tables: it is no fault while they are closed."""
    if source.retired_at:
        return
    yield from filter(None, (skew(source, now), broker(source, now)))
    if rival := source.topic_rival(others):
        yield Condition(Kind.TOPIC_SHARED, phrases.TOPIC_SHARED(rival=rival), source)

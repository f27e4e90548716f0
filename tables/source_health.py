"""The conditions that a whole source can be in: its clock, its silence and its broker."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from tables.conditions import Condition, Kind
from tables.models import Source
from tables.models.sources import SILENT_AFTER, BrokerState

#: The MQTT consumer writes `mqtt_checked_at` this often. After three misses it is taken to be gone.
CHECK_IN_EVERY = timedelta(seconds=5)
CONSUMER_GONE_AFTER = 3 * CHECK_IN_EVERY


def silence(source: Source, now: datetime) -> Condition | None:
    if not source.is_silent(now):
        return None
    message = f"Nothing has come from it for over {SILENT_AFTER.seconds} seconds. Its tables take no bets."
    return Condition(Kind.SOURCE_SILENT, message, source)


def skew(source: Source, now: datetime) -> Condition | None:
    """Return the condition of a clock that is too far off. A silent source's clock is not known."""
    if abs(source.skew_ms) <= source.max_skew_ms or source.is_silent(now):
        return None
    effect = " Its tables take no bets." if source.skew_ms > 0 else ""
    message = f"The clock is {source.skew_ms} ms off ours; the limit is {source.max_skew_ms} ms.{effect}"
    return Condition(Kind.CLOCK_SKEW, message, source)


def broker(source: Source, now: datetime) -> Condition | None:
    """Return why a source's broker is not being read, or None if it is, or if there is none to read."""
    if not source.mqtt_url or source.retired_at:
        return None
    state = source.mqtt_state
    is_gone = source.mqtt_checked_at is None or now - source.mqtt_checked_at >= CONSUMER_GONE_AFTER
    if is_gone or state == BrokerState.STOPPED:
        message = f"No `cutcard mqtt` process is reading {source.mqtt_url}. Rounds are not being received."
        return Condition(Kind.MQTT_CONSUMER_DOWN, message, source, has_lasted=is_gone)
    if state == BrokerState.CONNECTED:
        return None
    fault = source.mqtt_fault or "Cutcard is still connecting"
    message = f"Blackjack rounds are not being received from {source.mqtt_url}: {fault}."
    return Condition(Kind.BROKER_UNAVAILABLE, message, source, has_lasted=state == BrokerState.UNAVAILABLE)


def conditions(source: Source, others: Iterable[Source], now: datetime) -> Iterator[Condition]:
    """Yield a source's conditions. Silence is left to its tables: it is no fault while they are closed."""
    if source.retired_at:
        return
    yield from filter(None, (skew(source, now), broker(source, now)))
    if rival := source.topic_rival(others):
        message = (
            f"{rival} uses the same broker, and their topics overlap, so rounds are counted twice or "
            "rejected. Change one source's topics, or retire it."
        )
        yield Condition(Kind.TOPIC_SHARED, message, source)

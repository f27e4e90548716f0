"""The type of a clock, and how a time is written in JSON."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]


def iso_time(moment: datetime) -> str:
    """UTC with milliseconds: the one form that times take on the wire."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

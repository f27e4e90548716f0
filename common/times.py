"""The type of a clock, and how a time is written in JSON."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]


def iso_time(moment: datetime) -> str:
    """Format a time as UTC with milliseconds, the only format that we send."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

"""Faults that last, such as a silent source. The board shows them, and each is an incident while it lasts."""

from datetime import datetime, timedelta
from enum import Enum
from typing import NamedTuple

from tables.models import Source, SourceTable


class Kind(Enum):
    """A kind of condition. Its name is its incidents' code, and its value is what the board says."""

    EVENT_PARKED = "Event parked"
    WORKERS_BEHIND = "Workers behind"
    SOURCE_SILENT = "Source silent"
    CLOCK_SKEW = "Clock off"
    NO_TOKEN = "No token"
    SEQUENCE_GAP = "Events missing"
    SEQUENCE_STUCK = "Counter lost"
    WRONG_GAME = "Wrong game"
    TABLE_PAUSED = "Paused itself"
    SETTINGS_BLOCK_BETS = "Settings allow no bet"
    MARGIN_TOO_LONG = "Margin too long"
    ROUNDS_MISSED = "Rounds take no bets"
    NO_ROUNDS = "No rounds"
    TABLE_QUIET = "No events"
    BROKER_UNAVAILABLE = "Broker down"
    MQTT_CONSUMER_DOWN = "Broker not read"
    TOPIC_SHARED = "Topic shared"


class Condition(NamedTuple):
    kind: Kind
    #: What is wrong and what follows from it, in whole sentences. It names no card.
    message: str
    about: SourceTable | Source | None
    #: False while it is young enough to pass by itself. It is then shown, and is no incident yet.
    has_lasted: bool = True


def has_lasted(since: datetime, now: datetime) -> bool:
    """Tell whether something has gone on for longer than a resend or a restart takes."""
    return now - since >= timedelta(seconds=15)

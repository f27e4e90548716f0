"""Faults that last, such as a silent source. The board shows them, and each is an incident while it lasts."""

from datetime import datetime, timedelta
from enum import Enum
from typing import NamedTuple

from django.utils.translation import gettext, gettext_noop

from common.phrases import Text
from tables.models import Source, SourceTable


class Kind(Enum):
    """A kind of condition. Its name is its incidents' code, and its label is what the board says."""

    EVENT_PARKED = gettext_noop("Event parked")
    WORKERS_BEHIND = gettext_noop("Workers behind")
    SOURCE_SILENT = gettext_noop("Source silent")
    CLOCK_SKEW = gettext_noop("Clock off")
    NO_TOKEN = gettext_noop("No token")
    SEQUENCE_GAP = gettext_noop("Events missing")
    SEQUENCE_STUCK = gettext_noop("Counter lost")
    WRONG_GAME = gettext_noop("Wrong game")
    TABLE_PAUSED = gettext_noop("Paused itself")
    SETTINGS_BLOCK_BETS = gettext_noop("Settings allow no bet")
    MARGIN_TOO_LONG = gettext_noop("Margin too long")
    ROUNDS_MISSED = gettext_noop("Rounds take no bets")
    NO_ROUNDS = gettext_noop("No rounds")
    TABLE_QUIET = gettext_noop("No events")
    BROKER_UNAVAILABLE = gettext_noop("Broker down")
    MQTT_CONSUMER_DOWN = gettext_noop("Broker not read")
    TOPIC_SHARED = gettext_noop("Topic shared")
    OUTBOUND_PAUSED = gettext_noop("Outbound calls paused")

    @property
    def label(self) -> str:
        return gettext(self.value)


class Condition(NamedTuple):
    kind: Kind
    #: What is wrong and what follows from it, in whole sentences. It names no card.
    message: Text
    about: SourceTable | Source | None
    #: False while it is young enough to pass by itself. It is then shown, and is no incident yet.
    has_lasted: bool = True


def has_lasted(since: datetime, now: datetime) -> bool:
    """Tell whether something has gone on for longer than a resend or a restart takes."""
    return now - since >= timedelta(seconds=15)

"""The pause on all that Cutcard sends out: its MQTT sessions, alerts and wallet calls.

A restored database starts paused, since it may be a second copy of a live one. Whatever is due meanwhile
waits.
"""

import logging
import time
from datetime import datetime
from functools import lru_cache

from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from common import origin
from tables import phrases
from tables.conditions import Condition, Kind
from tables.models import Origin
from tables.staff_log import Act

logger = logging.getLogger(__name__)


def allowed() -> QuerySet[Origin]:
    """Return a row only if calls may go out. A copy has none, even before anything has noticed it."""
    return Origin.objects.filter(is_paused=False, place=RawSQL(origin.PLACE[connection.vendor], []))


def is_paused() -> bool:
    """Tell whether calls must wait. While they must, each process that asks says so once a minute."""
    if allowed().exists():
        return False
    _remind(minute=int(time.monotonic() // 60))
    return True


def has_run_since(moment: datetime) -> bool:
    return allowed().exclude(resumed_at__gt=moment).exists()


def condition() -> Condition | None:
    return Condition(Kind.OUTBOUND_PAUSED, phrases.OUTBOUND_PAUSED(), None) if is_paused() else None


@transaction.atomic
def pause(*, act: Act) -> None:
    if Origin.objects.filter(is_paused=False).update(is_paused=True):
        act.log("pause outbound calls", Origin.objects.get())


@transaction.atomic
def resume(*, act: Act) -> None:
    if Origin.objects.filter(is_paused=True).update(is_paused=False, resumed_at=act.now):
        act.log("resume outbound calls", Origin.objects.get())


@lru_cache(maxsize=1)
def _remind(minute: int) -> None:
    logger.warning("Outbound calls are paused. To send them, run `cutcard outbound resume`.")

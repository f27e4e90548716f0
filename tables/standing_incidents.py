"""Keeps an incident open for each condition that stands, and clears it when the condition ends.

An admin may resolve one early. It then stays resolved until its condition has ended and come back.
"""

import logging
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Coalesce

from common.phrases import columns
from tables import incidents
from tables.conditions import Condition, Kind
from tables.models import Incident

logger = logging.getLogger(__name__)

#: A condition that comes back this soon after its incident opened reopens that one, and sends no new alert.
FLAPPING_FOR = timedelta(minutes=15)


def track(conditions: Iterable[Condition], *, now: datetime) -> None:
    """Make the incidents agree with these conditions, which must be all that there are."""
    known = list(_standing().only("fingerprint", "message", "message_phrase"))
    found = {_fingerprint(each): each for each in conditions}

    if ended := [each.pk for each in known if each.fingerprint not in found]:
        resolved_at = Coalesce("resolved_at", Value(now))
        Incident.objects.filter(pk__in=ended).update(stands=False, resolved_at=resolved_at)
        logger.info("%d incidents have cleared.", len(ended))

    if lasting := [each.pk for each in known if each.fingerprint in found]:
        rows = Incident.objects.filter(pk__in=lasting)
        rows.update(stands=True, last_at=now)
        # Admins may have seen it cleared. Once it is too old to count as flapping, they are told again.
        rows.filter(
            resolved_at=None,
            count__gt=1,
            first_at__lte=now - FLAPPING_FOR,
            alerted_at__lt=F("first_at") + FLAPPING_FOR,
        ).update(alerted_at=None)
    for incident in known:
        # The message of a parked event stays as it was reported: only then was the error known.
        if (fresh := found.get(incident.fingerprint)) and fresh.kind != Kind.EVENT_PARKED:
            message = columns("message", fresh.message)
            if any(getattr(incident, name) != value for name, value in message.items()):
                Incident.objects.filter(pk=incident.pk).update(**message)

    for fingerprint in sorted(found.keys() - {each.fingerprint for each in known}):
        if found[fingerprint].has_lasted:
            _open(found[fingerprint], now)


def note(condition: Condition, *, now: datetime) -> None:
    """Open a condition's incident now, if it has none, without waiting for `track`."""
    if not _standing().filter(fingerprint=_fingerprint(condition)).exists():
        _open(condition, now)


def _standing() -> QuerySet[Incident]:
    # The second half finds those that `incidents.report` has opened since the last look.
    return Incident.objects.filter(Q(stands=True) | Q(resolved_at=None, code__in=Kind.__members__))


def _open(condition: Condition, now: datetime) -> None:
    same = Incident.objects.filter(
        source=incidents.source_of(condition.about), fingerprint=_fingerprint(condition)
    )
    latest = same.order_by("pk").last()
    if latest and latest.is_cleared and now - latest.first_at < FLAPPING_FOR:
        same.filter(pk=latest.pk).exclude(resolved_at=None).update(
            stands=True,
            resolved_at=None,
            count=F("count") + 1,
            last_at=now,
            **columns("message", condition.message),
        )
    else:
        incidents.report(condition.kind.name, condition.message, about=condition.about, now=now)
        same.filter(resolved_at=None).update(stands=True)


def _fingerprint(condition: Condition) -> str:
    return incidents.fingerprint(condition.kind.name, condition.about)

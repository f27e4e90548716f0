import logging
from datetime import datetime

from django.db import transaction
from django.db.models import F

from common.phrases import Text, columns
from tables import staff_log
from tables.models import Incident, Source, SourceTable

logger = logging.getLogger(__name__)


def report(
    code: str, message: Text, *, about: SourceTable | Source | None, now: datetime, subject: str = ""
) -> Incident | None:
    """Open an incident, or count a repeat on the one that is already open, and return it.

    Nothing is reported about a retired source or a dismissed table. If it is about neither, each `subject`
    gets an incident of its own.
    """
    source, source_table = source_of(about), about if isinstance(about, SourceTable) else None
    if (source and source.retired_at) or (source_table and source_table.dismissed_at):
        return None
    incident, is_new = Incident.objects.get_or_create(
        fingerprint=fingerprint(code, about, subject),
        resolved_at=None,
        defaults={
            "source": source,
            "source_table": source_table,
            "code": code,
            **columns("message", message),
            "first_at": now,
            "last_at": now,
        },
    )
    if is_new:
        # The message stays out of the log, since it can name a card.
        logger.warning("Incident %s", code, extra={"table": source_table and source_table.name})
    else:
        Incident.objects.filter(pk=incident.pk).update(
            count=F("count") + 1, last_at=now, **columns("message", message)
        )
    return incident


def source_of(about: SourceTable | Source | None) -> Source | None:
    return about.source if isinstance(about, SourceTable) else about


def fingerprint(code: str, about: SourceTable | Source | None, subject: str = "") -> str:
    """Return what the repeats of one fault have in common."""
    if isinstance(about, SourceTable):
        return f"{about.source_id}/{about.pk}/{code}"
    return f"{about.pk if about else ''}/{subject}/{code}"


def subject_of(incident: Incident) -> str:
    """Return the `subject` of an incident that is about no source."""
    return incident.fingerprint.removesuffix(incident.code).strip("/")


@transaction.atomic
def resolve(incident: Incident, *, act: staff_log.Act) -> None:
    if Incident.objects.filter(pk=incident.pk, resolved_at=None).update(
        resolved_at=act.now, resolved_by=act.by
    ):
        act.log("resolve incident", incident, before={"resolved": False}, after={"resolved": True})

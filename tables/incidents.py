import logging
from datetime import datetime

from django.db import transaction
from django.db.models import F

from tables import staff_log
from tables.models import Incident, Source, SourceTable

logger = logging.getLogger(__name__)


def report(code: str, message: str, *, about: SourceTable | Source | None, now: datetime) -> None:
    """Open an incident, or count a repeat on the one that is already open."""
    source_table = about if isinstance(about, SourceTable) else None
    source_id = about.source_id if isinstance(about, SourceTable) else about and about.pk
    incident, is_new = Incident.objects.get_or_create(
        fingerprint=f"{source_id or ''}/{source_table.pk if source_table else ''}/{code}",
        resolved_at=None,
        defaults={
            "source_id": source_id,
            "source_table": source_table,
            "code": code,
            "message": message,
            "first_at": now,
            "last_at": now,
        },
    )
    if is_new:
        # The message stays out of the log, since it can name a card.
        logger.warning("Incident %s", code, extra={"table": source_table and source_table.name})
    else:
        Incident.objects.filter(pk=incident.pk).update(count=F("count") + 1, last_at=now, message=message)


@transaction.atomic
def resolve(incident: Incident, *, act: staff_log.Act) -> None:
    if Incident.objects.filter(pk=incident.pk, resolved_at=None).update(
        resolved_at=act.now, resolved_by=act.by
    ):
        act.log("resolve incident", incident, before={"resolved": False}, after={"resolved": True})

"""Puts away what is no longer wanted, and brings it back: a discovered table, or a whole source.

Nothing is deleted, and neither raises incidents while it is away.
"""

from django.db import transaction
from django.utils.translation import gettext as _

from common import locks
from common.errors import Refusal
from rounds import binding
from rounds.locked_stream import lock_stream
from rounds.models import Status
from tables import incidents
from tables.models import Incident, Source, SourceTable, SourceToken, Table
from tables.models.sources import BrokerState
from tables.staff_log import Act


@transaction.atomic
def dismiss(source_table: SourceTable, *, act: Act) -> None:
    """Take a discovered table off the lists. Events that it still sends are stored and acked as before."""
    locks.stream(source_table.pk)
    if table := Table.objects.filter(source_table=source_table).first():
        raise Refusal(
            "TABLE_BOUND",
            _("%(source_table)s is bound to %(table)s. Unbind it first.")
            % {"source_table": source_table, "table": table},
        )
    if SourceTable.objects.filter(pk=source_table.pk, dismissed_at=None).update(dismissed_at=act.now):
        act.log("dismiss source table", source_table, before={"dismissed": False}, after={"dismissed": True})
        for incident in Incident.objects.filter(source_table=source_table, resolved_at=None):
            incidents.resolve(incident, act=act)


@transaction.atomic
def bring_back(source_table: SourceTable, *, act: Act) -> None:
    if SourceTable.objects.filter(pk=source_table.pk).exclude(dismissed_at=None).update(dismissed_at=None):
        act.log(
            "bring back source table", source_table, before={"dismissed": True}, after={"dismissed": False}
        )


@transaction.atomic
def retire(source: Source, *, act: Act) -> None:
    """End a source's tokens, stop reading its broker, and unbind its tables.

    No result can come any more, so its open rounds are overdue at once. The sweeper holds them, after any
    events that are still waiting, and finance decides those with bets.
    """
    stream_ids = sorted(source.source_tables.values_list("pk", flat=True))
    for stream_id in stream_ids:
        locks.stream(stream_id)
    if not Source.objects.filter(pk=source.pk, retired_at=None).update(retired_at=act.now):
        return
    act.log("retire source", source, before={"retired": False}, after={"retired": True})
    SourceToken.end(source=source, at=act.now)
    for table in Table.objects.filter(source_table__source=source):
        binding.unbind(table, act=act)
    for stream_id in stream_ids:
        with lock_stream(stream_id, now=act.now) as locked:
            for round_ in locked.rounds(status=Status.CLOSED):
                round_.result_due_at = act.now
    for incident in source.incidents.filter(resolved_at=None):
        incidents.resolve(incident, act=act)
    source.refresh_from_db()


@transaction.atomic
def reinstate(source: Source, *, act: Act) -> None:
    """Undo a retirement. The source then needs a new token, and its tables need binding."""
    stored = Source.objects.select_for_update(no_key=True).get(pk=source.pk)
    if stored.retired_at is None:
        return
    if rival := stored.topic_rival(Source.objects.all()):
        raise Refusal(
            "TOPIC_SHARED",
            _("%(rival)s now uses its broker and topics. Edit one's broker first.") % {"rival": rival},
        )
    # What was known of its clock and its connection is too old to judge it by.
    Source.objects.filter(pk=source.pk).update(
        retired_at=None,
        heard_at=None,
        clock_samples_ms=[],
        skew_ms=0,
        latency_ms=0,
        mqtt_state=BrokerState.STOPPED,
        mqtt_checked_at=act.now,
    )
    act.log("reinstate source", source, before={"retired": True}, after={"retired": False})
    source.refresh_from_db()

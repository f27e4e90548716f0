"""Pauses and resumes a table, a source, or (if neither is given) everything. Only staff can resume."""

from datetime import datetime

from django.db import transaction

from common.phrases import columns
from rounds import betting, phrases
from rounds.feed import inbox
from rounds.locked_stream import LockedStream, lock_stream
from rounds.models import Inbox, Round
from tables.models import Pause, Source, Table
from tables.staff_log import Act

HELD_IN_A_ROW = 3


def pause(*, act: Act, table: Table | None = None, source: Source | None = None) -> None:
    """Store a pause, which stops bets at once. The round in progress still settles."""
    with transaction.atomic():
        defaults = {**columns("reason", act.reason), "by": act.by, "at": act.now}
        # Two people can pause at once. No constraint prevents two global pauses, so `resume` deletes both.
        if not Pause.objects.filter(table=table, source=source).exists():
            row, is_new = Pause.objects.get_or_create(table=table, source=source, defaults=defaults)
            if is_new:
                act.log("pause", table or source or row, before={"paused": False}, after={"paused": True})
    _tell_players(table, source, act.now)


def resume(*, act: Act, table: Table | None = None, source: Source | None = None) -> None:
    """Remove a pause. Bets start again with the next round."""
    with transaction.atomic():
        for row in Pause.objects.filter(table=table, source=source):
            act.log("resume", table or source or row, before={"paused": True}, after={"paused": False})
            row.delete()
            # A round that opened during the pause may still be waiting for a worker.
            inbox.shut_gates(Inbox.objects.filter(pk__in=_streams(table, source)))
    _tell_players(table, source, act.now)


def pause_if_often_held(locked: LockedStream, held: Round) -> None:
    """Pause the table if this round makes HELD_IN_A_ROW consecutive held rounds."""
    if locked.table is None or held.table_id != locked.table.pk:
        return
    locked.changes.save(held)
    rounds = Round.objects.filter(source_table=locked.source_table).values_list("held_at", flat=True)
    in_a_row = 1
    for neighbours in (
        rounds.filter(pk__lt=held.pk).order_by("-pk"),
        rounds.filter(pk__gt=held.pk).order_by("pk"),
    ):
        in_a_row += [*neighbours[: HELD_IN_A_ROW - 1], None].index(None)
    if in_a_row >= HELD_IN_A_ROW:
        reason = phrases.OFTEN_HELD(count=HELD_IN_A_ROW)
        defaults = {**columns("reason", reason), "at": locked.now}
        if Pause.objects.get_or_create(table=locked.table, defaults=defaults)[1]:
            locked.paused = True
            locked.reporter.incident("TABLE_PAUSED", phrases.PAUSED(reason=reason, table=locked.table))
            locked.messages.announce("table.status")


def _tell_players(table: Table | None, source: Source | None, now: datetime) -> None:
    for stream_id in _streams(table, source):
        with lock_stream(stream_id, now=now) as locked:
            locked.messages.announce("table.status")
            betting.close_if_over(locked)


def _streams(table: Table | None, source: Source | None) -> list[int]:
    tables = Table.objects.exclude(source_table=None)
    if table:
        tables = tables.filter(pk=table.pk)
    if source:
        tables = tables.filter(source_table__source=source)
    return list(tables.values_list("source_table", flat=True))

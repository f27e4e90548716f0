"""Looks over every source and table for conditions, and tells admins and players of those that changed."""

from collections.abc import Iterator
from datetime import datetime

from rounds import public_state, table_health
from rounds.feed import wakeups
from tables import outbound_pause, source_health, standing_incidents
from tables.conditions import Condition
from tables.models import Pause, Source


def watch(now: datetime) -> None:
    """Open and clear incidents, and update the lobby. While all is well it only reads."""
    standing_incidents.track(_look(now), now=now)


def _look(now: datetime) -> Iterator[Condition]:
    if paused := outbound_pause.condition():
        yield paused
    sources = list(Source.objects.filter(retired_at=None))
    for source in sources:
        yield from source_health.conditions(source, sources, now)

    pauses = list(Pause.objects.all())
    outdated = []
    watched = table_health.streams(now).filter(
        source_table__dismissed_at=None, source_table__source__retired_at=None
    )
    for stream in watched.defer("capabilities", "video", "dealer", "round__dealt", "round__outcome"):
        table = getattr(stream.source_table, "table", None)
        covering = [pause for pause in pauses if table and pause.covers(table, stream.source_table.source_id)]
        yield from table_health.conditions(stream, covering, now)
        shown = table and public_state.last_shown(table)
        if (
            table
            and shown
            and shown.status != table_health.lobby_status(table, stream, paused=bool(covering), now=now)
        ):
            outdated.append(stream.pk)
    # A worker ends each turn by showing players whatever has changed.
    wakeups.wake_workers(outdated)

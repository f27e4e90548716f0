"""Parks an event that keeps crashing its handler. Its stream takes no bets and waits until a retry."""

import logging
import traceback
from contextlib import suppress
from datetime import datetime

from django.db import DatabaseError, transaction

from common.outages import kind_of
from rounds import betting, phrases
from rounds.feed import wakeups
from rounds.locked_stream import lock_stream
from tables.staff_log import Act

logger = logging.getLogger("rounds.parking")  # the released name


def park(stream_id: int, error: Exception, *, now: datetime) -> None:
    """Park the stream at its next event, report an incident, and close its betting.

    Call it outside the `except` block. Otherwise a failure here would put the error's text in the log.
    """
    with lock_stream(stream_id, now=now) as locked:
        if locked.stream.parked_at:
            return
        locked.stream.parked_at = now
        what = next((event.as_text() for event in locked.pending(1)), phrases.UPKEEP())
        # The error's text stays out of the log and the incident, since it can quote a face-down card.
        kind = kind_of(error)
        where = "".join(traceback.format_tb(error.__traceback__))
        logger.error(
            "%s is parked after %s at\n%s", what, kind, where, extra={"table": locked.source_table.name}
        )
        locked.reporter.incident("EVENT_PARKED", phrases.PARKED_BY(what=what, error=kind))
    # In a transaction of its own, because closing may be the very thing that fails. The cutoff holds anyway.
    with suppress(DatabaseError), lock_stream(stream_id, now=now) as locked:
        betting.close(locked, locked.stream.round)


def retry(stream_id: int, *, act: Act) -> None:
    with lock_stream(stream_id, now=act.now) as locked:
        if locked.stream.parked_at:
            locked.stream.parked_at = None
            act.log(
                "retry parked event", locked.source_table, before={"parked": True}, after={"parked": False}
            )
            transaction.on_commit(lambda: wakeups.wake_workers([stream_id]))

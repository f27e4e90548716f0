"""Holds the rounds whose result has not come within their table's timeout."""

from contextlib import suppress
from datetime import datetime

from common import locks
from rounds.locked_stream import LockedStream, StreamBusy, lock_stream
from rounds.models import Round, Status
from settlement import settle
from settlement.disputes import phrases
from settlement.disputes.cases import Objection
from settlement.review import dispute_and_hold


def streams_with_overdue(now: datetime) -> set[int]:
    return set(Round.objects.filter(**_overdue(now)).values_list("source_table", flat=True))


def hold_all(stream_id: int, now: datetime) -> None:
    """Hold one stream's overdue rounds. If a worker has the stream, the next sweep tries again."""
    with suppress(StreamBusy), lock_stream(stream_id, now=now, wait=False) as locked:
        # The result may be among the events that are waiting.
        if locked.is_up_to_date or locked.stream.parked_at:
            for round_ in locked.rounds(**_overdue(now)):
                hold_overdue(locked, round_)


def hold_overdue(locked: LockedStream, round_: Round) -> None:
    locks.rounds([round_.pk])
    objection = Objection("RESULT_MISSING", phrases.RESULT_MISSING(round=round_))
    locked.reporter.incident(objection.code, objection.message)
    dispute_and_hold(locked, round_, objection, has_bets=settle.has_bets(round_))


def _overdue(now: datetime) -> dict[str, object]:
    return {"status": Status.CLOSED, "result_due_at__lte": now}

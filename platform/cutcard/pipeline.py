"""The worker's loop: take a stream's next event, apply it, review it, settle.

The inbox is the queue. Whatever is here can be run twice, late, or by two workers at once: an event's
effects are committed together with the stream's place in the queue, under the stream's lock.
"""

from contextlib import suppress
from datetime import datetime, timedelta

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from common import counters
from common.prepared import compiled
from common.times import Clock
from rounds import betting, lifecycle, parking
from rounds.blackjack.revisions import streams_with_work
from rounds.feed import wakeups
from rounds.locked_stream import StreamBusy, lock_stream
from rounds.models import Event, Round, Status, Stream
from settlement import review
from settlement.disputes import findings

#: A backlog is worked off this many events to a transaction.
EVENTS_PER_STEP = 100
#: After this many transactions a stream goes to the back of the line, so that its backlog delays no other.
STEPS_PER_TURN = 20
ATTEMPTS = 3
#: An event that has waited this long has probably lost its wake-up.
FORGOTTEN_AFTER = timedelta(seconds=1)
#: The database is away or has broken a deadlock: no fault of the event's, and the sweeper will be back.
TRANSIENT_ERRORS = (OperationalError, InterfaceError)


def drain(stream_id: int, clock: Clock = timezone.now) -> None:
    limit, failures = EVENTS_PER_STEP, 0
    for _ in range(STEPS_PER_TURN):
        try:
            if not step(stream_id, limit=limit, now=clock()):
                return
            failures = 0
        except StreamBusy:
            return
        except TRANSIENT_ERRORS:
            raise
        except Exception as error:
            # One at a time from here on, to find which event it is and to apply those before it.
            if limit == 1:
                failures += 1
            limit = 1
            crash = error
        if failures == ATTEMPTS:
            parking.park(stream_id, crash, now=clock())
            return
    wakeups.wake_workers([stream_id])


def step(stream_id: int, *, limit: int, now: datetime) -> bool:
    """One transaction. True if there may be more to do."""
    with lock_stream(stream_id, now=now, wait=False) as locked:
        for event in [] if locked.stream.parked_at else locked.pending(limit):
            effects = lifecycle.apply(locked, event)
            holds_wallets = review.review(locked, effects)
            locked.stream.applied = event.position
            if holds_wallets:
                _time_until_commit(event)
                return True
        betting.close_if_over(locked)
        if findings.review_waiting(locked, limit=limit):
            return True
    # A wake-up that came while we had the lock found the stream busy and left it to us.
    return bool(_if_behind(stream_id))


def sweep(now: datetime) -> None:
    """Do what no event will: wake forgotten streams, close on the timer, hold rounds with no result."""
    waiting = Event.objects.filter(
        source_table=OuterRef("pk"), position=OuterRef("applied") + 1, arrived_at__lte=now - FORGOTTEN_AFTER
    )
    wakeups.wake_workers(
        {*_behind().filter(Exists(waiting)).values_list("pk", flat=True), *betting.streams_to_close(now)}
    )
    wakeups.wake_workers(streams_with_work(arrived_by=now - FORGOTTEN_AFTER))

    overdue = Round.objects.filter(status=Status.CLOSED, result_due_at__lte=now)
    crashes = {}
    for stream_id in set(overdue.values_list("source_table", flat=True)):
        try:
            _hold_overdue(stream_id, now)
        except TRANSIENT_ERRORS:
            raise
        except Exception as error:
            crashes[stream_id] = error
    for stream_id, crash in crashes.items():
        parking.park(stream_id, crash, now=now)


def _hold_overdue(stream_id: int, now: datetime) -> None:
    with suppress(StreamBusy), lock_stream(stream_id, now=now, wait=False) as locked:
        # The result may be among the events that are waiting.
        if locked.is_up_to_date or locked.stream.parked_at:
            for round_ in locked.rounds(status=Status.CLOSED, result_due_at__lte=now):
                review.hold_overdue(locked, round_)


def _time_until_commit(event: Event) -> None:
    transaction.on_commit(
        lambda: counters.record_settlement_time((timezone.now() - event.arrived_at).total_seconds())
    )


@compiled
def _if_behind(stream_id: int) -> QuerySet[Stream, tuple[int]]:
    return _behind().filter(pk=stream_id).values_list("pk")


def _behind() -> QuerySet[Stream]:
    return Stream.objects.filter(parked_at=None, applied__lt=F("source_table__inbox__received"))

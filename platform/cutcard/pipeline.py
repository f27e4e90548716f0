"""The worker's loop: take a stream's next event, apply it, review it, settle.

The inbox is the queue. Every function here can be run twice, late, or by two workers at once: an event's
effects are committed together with the stream's position in the queue, under the stream's lock.
"""

import logging
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

from django.db import DatabaseError, OperationalError, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from common import counters
from common.deadlines import deadline
from common.outages import LockTimedOut, TimedOut
from common.prepared import compiled
from common.time_limits import limit_lock_waits, time_limit
from common.times import Clock
from rounds import betting, crashing_events, lifecycle, missed_rounds, shoe_cards
from rounds.blackjack.revisions import streams_with_work
from rounds.feed import wakeups
from rounds.locked_stream import StreamBusy, lock_stream
from rounds.models import Event, Stream
from settlement import overdue_rounds, review
from settlement.disputes import findings

logger = logging.getLogger(__name__)

T = TypeVar("T")

#: The most events that one transaction applies.
EVENTS_PER_STEP = 100
#: After this many transactions a stream's task is queued again, so that its backlog delays no other.
STEPS_PER_TURN = 20
ATTEMPTS = 3
#: An event that has waited this long has probably lost its wake-up.
WAKEUP_LOST_AFTER = timedelta(seconds=1)
#: An outage or a deadlock in the database. The event is not the cause, and the sweeper will retry it.
TRANSIENT_ERRORS = (OperationalError,)
#: What a statement is allowed once it has met the server's own time limit.
SLOW_STATEMENT_S = 60
#: What a transaction is allowed, whatever the server's limits. It is enough to settle millions of bets.
SLOW_TRANSACTION_S = 300
#: How long a stream waits for a lock that it has already waited for in vain. It is tried twice a second, and
#: a settlement that waits keeps both its process and its other players' wallets.
BLOCKED_WAIT_MS = 50
#: One try in this many waits that many times as long, or busy wallets could keep a large round from settling.
PATIENT_EVERY = 20

#: The waits in vain of each stream that is blocked.
_blocked_streams: Counter[int] = Counter()


def drain(stream_id: int, clock: Clock = timezone.now) -> None:
    """Apply a stream's waiting events, and park the stream if one event keeps failing."""
    limit = EVENTS_PER_STEP
    failures = 0
    for _ in range(STEPS_PER_TURN):
        try:
            has_more = _allowing_slowness(partial(step, stream_id, limit=limit, now=clock()))
            del _blocked_streams[stream_id]
            if not has_more:
                return
            failures = 0
        except StreamBusy:
            return
        except LockTimedOut:
            if stream_id not in _blocked_streams:
                logger.warning("Stream %d waits for a lock that another transaction keeps.", stream_id)
            _blocked_streams[stream_id] += 1
            return
        except TRANSIENT_ERRORS:
            raise
        except Exception as error:
            # Continue one event at a time, to find the failing event and to apply those before it.
            if limit == 1:
                failures += 1
            limit = 1
            crash = error
        if failures == ATTEMPTS:
            crashing_events.park(stream_id, crash, now=clock())
            return
    wakeups.wake_workers([stream_id])


def step(stream_id: int, *, limit: int, now: datetime) -> bool:
    """Apply up to `limit` events in one transaction. Return True if there may be more to do."""
    with lock_stream(stream_id, now=now, wait=False) as locked:
        if tries := _blocked_streams[stream_id]:
            limit_lock_waits(milliseconds=BLOCKED_WAIT_MS * (1 if tries % PATIENT_EVERY else PATIENT_EVERY))
        for event in [] if locked.stream.parked_at else locked.pending(limit):
            effects = lifecycle.apply(locked, event)
            missed_rounds.note(locked, event)
            holds_wallets = review.review(locked, effects)
            shoe_cards.check(locked, event.seq, effects.claims)
            locked.stream.applied = event.position
            if holds_wallets:
                _record_time_on_commit(event)
                if not (locked.stream.round and locked.stream.round.is_finished):
                    # It may need closing, and its lock comes before the wallets'.
                    return True
                break
        else:
            betting.close_if_over(locked)
            if findings.review_waiting(locked, limit=limit):
                return True
    # A task that started while we held the lock has done nothing, so check for events that arrived since.
    return bool(_stream_if_behind(stream_id))


def sweep(now: datetime, *, queued_for: timedelta = timedelta(0)) -> None:
    """Do the work that is due by time and not by an event.

    Wake workers for streams that lost their wake-up, close betting whose time is over, and hold rounds whose
    result is overdue.

    Wake-ups wait in the queue as long as this sweep did. Sending those again would add to the backlog.
    """
    lost_by = now - queued_for - WAKEUP_LOST_AFTER
    waiting = Event.objects.filter(
        source_table=OuterRef("pk"), position=OuterRef("applied") + 1, arrived_at__lte=lost_by
    )
    wakeups.wake_workers(
        {
            *_streams_behind().filter(Exists(waiting)).values_list("pk", flat=True),
            *betting.streams_to_close(now),
        }
    )
    wakeups.wake_workers(streams_with_work(arrived_by=lost_by))

    crashes = {}
    for stream_id in overdue_rounds.streams_with_overdue(now):
        try:
            _allowing_slowness(partial(overdue_rounds.hold_all, stream_id, now))
        except TRANSIENT_ERRORS:
            raise
        except Exception as error:
            crashes[stream_id] = error
    for stream_id, crash in crashes.items():
        crashing_events.park(stream_id, crash, now=now)


def _allowing_slowness(work: Callable[[], T]) -> T:
    """Run a transaction, and run it again with more time if it meets the server's limit.

    A large round must settle whatever the limit is. Work that runs out of time twice has crashed.
    """
    with suppress(TimedOut), deadline(seconds=SLOW_TRANSACTION_S):
        return work()
    with time_limit(seconds=SLOW_STATEMENT_S):
        try:
            with deadline(seconds=SLOW_TRANSACTION_S):
                return work()
        except TimedOut as error:
            raise DatabaseError(*error.args).with_traceback(error.__traceback__) from error.__cause__


def _record_time_on_commit(event: Event) -> None:
    transaction.on_commit(
        lambda: counters.record_settlement_time((timezone.now() - event.arrived_at).total_seconds())
    )


@compiled
def _stream_if_behind(stream_id: int) -> QuerySet[Stream, tuple[int]]:
    return _streams_behind().filter(pk=stream_id).values_list("pk")


def _streams_behind() -> QuerySet[Stream]:
    return Stream.objects.filter(parked_at=None, applied__lt=F("source_table__inbox__received"))

"""Proves the books: all of them on request, and every hour what has changed since a checkpoint."""

import logging
from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import islice

import msgspec
from django.db import connection
from msgspec.structs import replace

from common import counters
from common.outages import kind_of
from common.phrases import Text, lines
from common.time_limits import time_limit
from common.times import Clock, iso_time
from settlement import audit_steps, phrases
from settlement.audit_steps import START, Position
from settlement.models import AuditCheckpoint
from tables import incidents, log_chain

logger = logging.getLogger(__name__)

#: After this long the hourly audit ends with the step that it is in, and leaves the rest to the next hour.
TURN = timedelta(minutes=50)
WRITERS_WAIT = timedelta(minutes=1)
MOST_REPORTED = 10


class WriterStillRunning(Exception):
    """A transaction has kept rows of the books uncommitted for longer than `WRITERS_WAIT`."""


def differences(progress: Callable[[str], None] = lambda check: None) -> Iterator[Text]:
    """Read all of the books, and yield each difference. The checkpoint is neither used nor moved."""
    subject = None
    with time_limit(seconds=None):
        for step in audit_steps.between(Position(), audit_steps.last_ids()):
            if step.subject != subject:
                progress(subject := step.subject)
            yield from step.differences


def run_and_report(clock: Clock) -> None:
    """Audit from the checkpoint, and open an incident if it finds a difference or fails."""
    found: list[Text] = []
    try:
        with time_limit(seconds=None):
            log_chain.extend()
            logger.info("The staff log's head is %s", log_chain.head())
            _take_turn(clock, found)
    except Exception as error:
        logger.exception("The audit could not finish.")
        if not connection.is_usable():
            connection.close()
        message = phrases.AUDIT_UNFINISHED(error=kind_of(error))
        incidents.report("AUDIT_UNFINISHED", message, about=None, now=clock())
    if found:
        message = lines([phrases.AUDIT_FAILED(), *found])
        incidents.report("AUDIT_FAILED", message, about=None, now=clock())


def _take_turn(clock: Clock, found: list[Text]) -> None:
    """Add differences to `found`, and move the checkpoint with each step before the first of them."""
    started = clock()
    checkpoint, _ = AuditCheckpoint.objects.get_or_create(pk=1)
    end = audit_steps.last_ids()
    while not audit_steps.earlier_ids_have_committed():
        if clock() > started + WRITERS_WAIT:
            raise WriterStillRunning

    saved = start = msgspec.convert(checkpoint.position, Position)
    for step in audit_steps.between(start, end):
        for difference in islice(step.differences, MOST_REPORTED - len(found)):
            found.append(difference)  # one by one, so that a later failure does not hide them
        if not found:
            saved = step.position
            if not _save(checkpoint, position=msgspec.to_builtins(saved)):
                return  # another audit has moved it, and goes on
        has_moved = step.position != start  # so that even the shortest turn gets somewhere
        if len(found) == MOST_REPORTED or (has_moved and clock() > started + TURN):
            break

    if found:
        logger.warning("The audit found differences. Its checkpoint stays before them.")
        # Or no audit would check the earlier wallets again while a difference lasts.
        _save(checkpoint, position=msgspec.to_builtins(replace(saved, wallet=START)))
    elif step.is_last:
        since = checkpoint.proved_at
        logger.info(
            "The audit has proved %s.", f"what changed since {iso_time(since)}" if since else "the books"
        )
        _save(checkpoint, proved_at=started)
    else:
        logger.warning(
            "The audit ran out of time. It has got as far as %s. The next one goes on from there.",
            step.subject,
        )
        return
    counters.count("audits")


def _save(checkpoint: AuditCheckpoint, **values: object) -> bool:
    as_read = AuditCheckpoint.objects.filter(pk=checkpoint.pk, version=checkpoint.version)
    checkpoint.version += 1
    return bool(as_read.update(version=checkpoint.version, **values))

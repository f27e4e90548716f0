"""Reads a source's stored camera messages again, under its current field mapping.

A rejected message that can now be read is stored as a round. A round that is read differently gets a new
revision, and the mispay report only the difference. So a run can be repeated, or cut short, at any point.
"""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal

from django.db import OperationalError, transaction
from django.db.models import F, Max, Min, QuerySet
from django.utils.translation import gettext as _

from common.errors import Refusal
from common.times import Clock
from rounds import binding
from rounds.blackjack import inbox, revisions
from rounds.blackjack.decoding import decode
from rounds.blackjack.message import BadMessage, Message
from rounds.games.blackjack import GAME
from rounds.locked_stream import lock_stream
from rounds.models import BlackjackRound, MappingVersion, Reprocessing, VisionMessage
from rounds.models.field_mappings import mapping_of
from settlement.disputes import findings
from tables.models import Source, Table
from tables.staff_log import Act

logger = logging.getLogger(__name__)

#: A worker then goes back to the tables, until the schedule calls again.
TURN = timedelta(seconds=1)

Result = Literal["recovered", "revised", "unchanged", "unreadable"]


@transaction.atomic
def start(source: Source, *, since: datetime | None, act: Act) -> Reprocessing:
    """Queue the messages that have arrived since a time. A run under an older mapping is ended."""
    version = MappingVersion.in_force(source.pk)
    running = source.reprocessings.filter(finished_at=None)
    if running.filter(mapping=version).exists():
        raise Refusal("ALREADY_RUNNING", _("Its messages are being reprocessed already."))
    messages = messages_of(source.pk)
    span = (messages.filter(arrived_at__gte=since) if since else messages).aggregate(Min("pk"), Max("pk"))
    if span["pk__min"] is None:
        raise Refusal("INVALID_REQUEST", _("No camera message came from it in that time."), 400)
    running.update(finished_at=act.now)
    run = Reprocessing.objects.create(
        source=source,
        mapping=version,
        by=act.by,
        reason=act.reason,
        started_at=act.now,
        position=span["pk__min"] - 1,
        last=span["pk__max"],
        total=messages.filter(pk__range=(span["pk__min"], span["pk__max"])).count(),
    )
    act.log("reprocess messages", source, after={"messages": run.total})
    return run


def messages_of(source_id: int) -> QuerySet[VisionMessage]:
    """Select a source's messages that have a body, without the rejected ones that another stands for."""
    return VisionMessage.objects.filter(source=source_id, recovery=None, pruned_at=None)


def work(clock: Clock) -> None:
    """Take the unfinished runs a message at a time, in turn, for one worker's turn."""
    ends_at = clock() + TURN
    runs = list(Reprocessing.objects.filter(finished_at=None).select_related("mapping", "by"))
    while runs and clock() < ends_at:
        runs = [run for run in runs if _step(run, clock())]


def _step(run: Reprocessing, now: datetime) -> bool:
    """Read the run's next message. Return False if it has ended, or if another worker has it."""
    as_read = Reprocessing.objects.filter(pk=run.pk, position=run.position, finished_at=None)
    waiting = messages_of(run.source_id).filter(pk__gt=run.position, pk__lte=run.last)
    if (stored := waiting.order_by("pk").first()) is None:
        as_read.update(finished_at=now)
        return False
    message = None
    with suppress(BadMessage):
        message = decode(bytes(stored.body), mapping_of(run.mapping))
    with transaction.atomic():
        if not as_read.update(position=stored.pk):
            return False
        result: str = _apply_or_skip(run, stored, message, now) if message else "unreadable"
        Reprocessing.objects.filter(pk=run.pk).update(**{result: F(result) + 1})
    run.position = stored.pk
    return True


def _apply_or_skip(run: Reprocessing, stored: VisionMessage, message: Message, now: datetime) -> Result:
    try:
        with transaction.atomic():
            return _apply(run, stored, message, now)
    except OperationalError:
        raise
    except Exception:
        logger.exception("%s could not be reprocessed.", stored)
        return "unreadable"


def _apply(run: Reprocessing, stored: VisionMessage, message: Message, now: datetime) -> Result:
    if stored.kind == VisionMessage.Kind.REJECTED:
        if not inbox.recover(stored, message, run.mapping, now=now):
            return "unreadable"
        _keep_rules_of_its_time(stored.recovery.message)
        return "recovered"
    if message.id != stored.uuid:
        return "unreadable"
    if not hasattr(stored, "round"):
        if message.canceled:
            return "unchanged"
        inbox.add_round(stored, run.mapping, now=now)
        _keep_rules_of_its_time(stored)
        return "recovered"
    if message.canceled:
        return "unreadable"  # an outcome that was published cannot become no round
    with lock_stream(stored.round.source_table_id, now=now) as locked:
        act = Act(run.by, now, run.reason)
        is_changed, revised = revisions.reread(locked, stored.round, message, run.mapping, act=act)
        if revised:
            findings.route(locked, revised)
    return "revised" if is_changed else "unchanged"


def _keep_rules_of_its_time(stored: VisionMessage) -> None:
    """Have a recovered round checked by the rules that it was dealt under, if its table was bound by then."""
    bound = Table.objects.filter(
        source_table=stored.source_table_id, game=GAME, bound_at__lte=stored.arrived_at
    )
    if table := bound.first():
        waiting = BlackjackRound.objects.filter(message=stored, outcome=None)
        waiting.update(terms=binding.terms_at(table, stored.arrived_at))

"""Calculates and revises the outcomes of stored blackjack rounds.

`settlement.disputes.findings` decides who is told about a finding.
"""

import logging
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from common.errors import Refusal
from common.phrases import columns
from rounds import table_settings
from rounds.blackjack import phrases, report_rows
from rounds.blackjack.cards import BadFix, placed_cards, with_fixes
from rounds.blackjack.findings import WRONG_PAYOUTS
from rounds.blackjack.message import Message
from rounds.blackjack.outcome import Outcome, calculate_outcome
from rounds.feed import wakeups
from rounds.locked_stream import LockedStream, lock_stream
from rounds.models import BlackjackFinding, BlackjackOutcome, BlackjackRound, MappingVersion
from rounds.table_kinds import TableKind
from tables.models import Table
from tables.staff_log import Act

logger = logging.getLogger("rounds.vision.revisions")  # the released name

Status = BlackjackRound.Status

_FIGURE = re.compile(r"(?<= )[0-9]+(?:\.[0-9]+)?")


class Revised(NamedTuple):
    """A round's new revision, with the findings that it raised and cleared."""

    round: BlackjackRound
    outcome: BlackjackOutcome
    raised: list[BlackjackFinding]
    cleared: list[BlackjackFinding]


def streams_with_work(arrived_by: datetime) -> list[int]:
    waiting = BlackjackRound.objects.filter(
        source_table=OuterRef("source_table"), status=Status.WAITING, arrived_at__lte=arrived_by
    )
    return list(
        Table.objects.filter(Exists(waiting), game__in=TableKind.CAMERA.games).values_list(
            "source_table", flat=True
        )
    )


def waiting(locked: LockedStream, limit: int) -> list[BlackjackRound]:
    """Return the oldest rounds that have no outcome yet.

    Return none until a table is bound, because the rules come from the table's settings.
    """
    if not (locked.table and TableKind.of(locked.table.game) is TableKind.CAMERA) or locked.stream.parked_at:
        return []
    rounds = BlackjackRound.objects.filter(source_table=locked.source_table, status=Status.WAITING)
    return list(rounds.select_related("message", "mapping").order_by("pk")[:limit])


def calculate_outcomes(locked: LockedStream, rounds: list[BlackjackRound]) -> Iterator[Revised]:
    """Calculate, store and yield each round's outcome.

    No round depends on another, so a round that raises an exception is marked as failed and the rest
    continue.
    """
    assert locked.table
    for round_ in rounds:
        terms_id = round_.terms_id or locked.table.terms_id
        rules = table_settings.for_blackjack(terms_id)
        try:
            outcome = calculate_outcome(round_.as_read, table=locked.table.code, rules=rules)
        except Exception as error:
            logger.exception("%s could not be worked out.", round_)
            locked.reporter.incident(
                "ROUND_FAILED", phrases.ROUND_FAILED(round=round_, error=type(error).__name__)
            )
            round_.status = Status.FAILED
            round_.save(update_fields=["status"])
        else:
            round_.table = locked.table
            round_.terms_id = terms_id
            yield _record(locked, round_, outcome, fixes={})


def retry(round_: BlackjackRound, *, act: Act) -> None:
    with lock_stream(round_.source_table_id, now=act.now):
        if BlackjackRound.objects.filter(pk=round_.pk, status=Status.FAILED).update(status=Status.WAITING):
            act.log("retry blackjack round", round_, before={"status": "failed"}, after={"status": "waiting"})
            transaction.on_commit(lambda: wakeups.wake_workers([round_.source_table_id]))


def fix_card(
    locked: LockedStream, round_: BlackjackRound, *, address: str, label: str, rev: int, act: Act
) -> Revised:
    """Change one card and store the next revision, calculated by the same rules as the first.

    `rev` is the revision that staff were looking at.
    """
    round_.refresh_from_db()
    last = round_.outcome
    if not (last and round_.table and round_.terms_id):
        raise Refusal("ROUND_UNDECIDED", _("This round has not been checked yet."))
    if last.rev != rev:
        raise Refusal(
            "STALE_PREVIEW", _("The round is now at rev %(rev)s. Look at it again.") % {"rev": last.rev}
        )
    try:
        fixed = with_fixes(round_.as_fixed, {address: label})
    except BadFix as bad:
        raise Refusal("INVALID_REQUEST", bad.args[0], 400) from None
    before, after = (
        next(placed.card for placed in placed_cards(message) if placed.address == address)
        for message in (round_.as_fixed, fixed)
    )
    rules = table_settings.for_blackjack(round_.terms_id)
    if before.label == after.label and not before.is_doubtful(rules.min_certainty):
        raise Refusal("INVALID_REQUEST", _("That card is %(card)s already.") % {"card": after.label}, 400)

    act.log("fix card", round_, before={address: before.label}, after={address: after.label})
    outcome = calculate_outcome(fixed, table=round_.table.code, rules=rules, rev=rev + 1)
    return _record(
        locked, round_, outcome, fixes=last.fixes | {address: after.label}, by=act.by, reason=act.reason
    )


def reread(
    locked: LockedStream,
    round_: BlackjackRound,
    message: Message,
    version: MappingVersion | None,
    *,
    act: Act,
) -> tuple[bool, Revised | None]:
    """Take a new reading of a round's message. Return whether anything changed, and any new revision.

    The round keeps its rules, and the cards that finance has fixed.
    """
    round_.refresh_from_db()
    reads_differently = message != round_.as_read
    if reads_differently:
        round_.mapping = version
        round_.save(update_fields=["mapping"])
    if not ((last := round_.outcome) and round_.table):
        return reads_differently, None

    addresses = {placed.address for placed in placed_cards(message)}
    fixes = {address: label for address, label in last.fixes.items() if address in addresses}
    rules = table_settings.for_blackjack(round_.terms_id)
    outcome = calculate_outcome(message, table=round_.table.code, rules=rules, rev=last.rev, fixes=fixes)
    if reads_differently:
        is_news = outcome != last.value or fixes != last.fixes
    else:
        # An older release checked less. That it left a payout unchecked is no reason to publish it again.
        is_news = _faults(outcome) != _faults(last.value)
    if not is_news:
        return reads_differently, None
    outcome = msgspec.structs.replace(outcome, rev=last.rev + 1)
    return True, _record(locked, round_, outcome, fixes=fixes, by=act.by, reason=act.reason)


def _faults(outcome: Outcome) -> set[tuple[str, int | None]]:
    return {(each.code, each.seat) for each in outcome.findings if each.code != "payout_unchecked"}


def _record(
    locked: LockedStream,
    round_: BlackjackRound,
    outcome: Outcome,
    *,
    fixes: Mapping[str, str],
    by: User | None = None,
    reason: str = "",
) -> Revised:
    round_.outcome = stored = BlackjackOutcome.objects.create(
        round=round_,
        rev=outcome.rev,
        body=msgspec.json.encode(outcome).decode(),
        fixes=fixes,
        by=by,
        reason=reason,
        created_at=locked.now,
        due=bool(locked.source.mqtt_url),
    )
    round_.status = outcome.status
    round_.save(update_fields=["outcome", "status", "table", "terms"])

    raised, cleared = _update_findings(round_, outcome)
    report_rows.record(round_, now=locked.now)
    return Revised(round_, stored, raised, cleared)


def _update_findings(
    round_: BlackjackRound, outcome: Outcome
) -> tuple[list[BlackjackFinding], list[BlackjackFinding]]:
    """Return the findings that an outcome raises and clears. The others keep their rows and rulings."""
    found = {_identity(each.code, each.seat, each.message): each for each in outcome.findings}
    calculated = round_.findings.filter(cleared_in=None).exclude(code=BlackjackFinding.BY_STAFF)
    cleared = []
    for row in calculated:
        if (same := found.pop(_identity(row.code, row.seat, row.message), None)) is None:
            cleared.append(row)
        elif same.message != row.message:
            round_.findings.filter(pk=row.pk).update(**columns("message", same.text))
    round_.findings.filter(pk__in=[finding.pk for finding in cleared]).update(cleared_in=outcome.rev)
    raised = BlackjackFinding.objects.bulk_create(
        BlackjackFinding(
            round=round_,
            code=each.code,
            seat=each.seat,
            raised_in=outcome.rev,
            **columns("message", each.text),
        )
        for each in found.values()
    )
    return raised, cleared


def _identity(code: str, seat: int | None, message: str) -> tuple[object, ...]:
    """Return what makes two findings the same. For a mispay that is its figures, whatever their currency."""
    if code in WRONG_PAYOUTS:
        return code, seat, *map(Decimal, _FIGURE.findall(message))
    return code, seat, message

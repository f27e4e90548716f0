"""Opens a dispute because staff ask for one, as when the pit reports a misdeal. It moves no money."""

from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from common import locks
from common.errors import Refusal
from common.phrases import Text, columns
from rounds import betting
from rounds.locked_stream import lock_stream
from rounds.models import BlackjackFinding, BlackjackRound, Round
from settlement import review
from settlement.disputes import cases, findings, phrases
from settlement.disputes.cases import Objection
from settlement.models import Dispute
from tables.models.staff_log import COMMAND_LINE
from tables.staff_log import Act

CODE = BlackjackFinding.BY_STAFF.upper()


class Opened(NamedTuple):
    dispute: Dispute
    #: False if the reason was added to a dispute that was already open.
    is_new: bool


def on_round(round_: Round, *, act: Act) -> Opened:
    """Send a round to finance, with bets or without.

    A round with no outcome stops taking bets and is held. What a finished round has paid stands.
    """
    objection = Objection(CODE, _cause(act), needs_finance=True)
    with lock_stream(round_.source_table_id, now=act.now) as locked:
        [round_] = locked.rounds(pk=round_.pk)
        locks.rounds([round_.pk])
        is_new = not round_.disputed
        betting.close(locked, round_)
        dispute = cases.refer_to_finance(round_, objection, revision=None, now=act.now)
        review.hold_if_waiting(locked, round_)
        if is_new:
            dispute.kind = Dispute.Kind.STAFF if round_.is_finished else Dispute.Kind.HELD
            dispute.opened_by = act.by
            dispute.save(update_fields=["kind", "opened_by"])
        return _logged(Opened(dispute, is_new), act)


def on_blackjack_round(round_: BlackjackRound, *, act: Act) -> Opened:
    """Add a finding by staff to a blackjack round, and send it to finance at any trust level."""
    cause = _cause(act)
    with lock_stream(round_.source_table_id, now=act.now):
        round_.refresh_from_db()
        if dispute := by_staff(round_).filter(closed_at=None).first():
            cases.add_cause(dispute, cause)
            return _logged(Opened(dispute, is_new=False), act)
        finding = round_.findings.create(
            code=BlackjackFinding.BY_STAFF,
            raised_in=round_.outcome.rev if round_.outcome else 0,
            **columns("message", cause),
        )
        dispute = Dispute.objects.create(
            kind=Dispute.Kind.FINDING,
            source_table_id=round_.source_table_id,
            finding=finding,
            code=CODE,
            **columns("cause", cause),
            at_stake=findings.staked(round_),
            opened_at=act.now,
            opened_by=act.by,
        )
        return _logged(Opened(dispute, is_new=True), act)


def by_staff(round_: BlackjackRound) -> QuerySet[Dispute]:
    """Select the disputes that staff have opened on a blackjack round."""
    return Dispute.objects.filter(finding__round=round_, code=CODE)


def _cause(act: Act) -> Text:
    """Return who reports what, on one line."""
    if not act.reason.strip():
        raise Refusal("REASON_REQUIRED", _("A dispute needs a reason."), 400)
    return phrases.OPENED_BY_STAFF(name=act.by or COMMAND_LINE, reason=" ".join(act.reason.split()))


def _logged(opened: Opened, act: Act) -> Opened:
    act.log("open dispute" if opened.is_new else "add to dispute", opened.dispute)
    return opened

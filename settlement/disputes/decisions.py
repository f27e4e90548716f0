"""Decides a dispute: only once, on a preview that is still current, and by two people if it is large."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.utils.translation import gettext as _

from common import locks
from common.errors import Refusal
from common.phrases import SENTENCES, Text
from rounds import revisions, shoe_cards
from rounds.locked_stream import LockedStream, lock_stream
from rounds.models import Revision, Round
from settlement import allowances, proposals, settle
from settlement.disputes import cases, choices, phrases
from settlement.disputes.choices import Choice, Option
from settlement.models import Correction, Decision, Dispute
from tables.staff_log import Act

State = Decision.State


@transaction.atomic
def decide(
    dispute: Dispute,
    *,
    choice: str,
    basis: str,
    act: Act,
    revision_id: int | None = None,
    result: object = None,
    clawback: bool = True,
    answer: str = "",
    propose: bool = False,
) -> Decision:
    """Apply a choice, or leave it pending for a second person. `basis` names the preview that was seen.

    With `propose` it is left pending even if one person could decide it.
    """
    assert act.by
    if not act.reason.strip():
        raise Refusal("REASON_REQUIRED", _("A decision needs a reason."), 400)
    allowances.lock_proposer(act.by)
    with _lock_dispute(dispute, act.now) as (locked, round_):
        _require_current(locked, round_, basis)
        pending = dispute.decisions.filter(state=State.PENDING)
        pending.exclude(basis=basis).update(state=State.LAPSED)
        if pending.exists():
            raise Refusal("DECISION_PENDING", _("A decision is already waiting for its second person."))
        decision = Decision(
            dispute=dispute,
            choice=choice,
            revision_id=revision_id if choice == Choice.ACCEPT else None,
            result=result if choice == Choice.ENTER else None,
            clawback=clawback,
            reason=act.reason,
            answer=answer,
            basis=basis,
            by=act.by,
            at=act.now,
        )
        option = option_of(round_, decision, act.now)
        decision.save()
        if propose or _needs_approval(dispute, round_, option, act):
            act.log("propose decision", dispute, after={"choice": choice, "clawback": clawback})
        else:
            _apply(locked, round_, decision, option, act)
        return decision


def approve(decision: Decision, *, act: Act) -> None:
    with _lock_dispute(decision.dispute, act.now) as (locked, round_):
        _require_pending(decision)
        if act.by == decision.by:
            raise Refusal("SECOND_PERSON_REQUIRED", _("Somebody else must approve your decision."), 403)
        _require_current(locked, round_, decision.basis)
        proposals.record_answer(decision, act)
        _apply(locked, round_, decision, option_of(round_, decision, act.now), act)


def reject(decision: Decision, *, act: Act) -> None:
    """Reject a pending decision, or withdraw one's own. The dispute stays open."""
    with _lock_dispute(decision.dispute, act.now):
        _require_pending(decision)
        proposals.reject(decision, act)
        act.log("reject decision", decision.dispute, before={"choice": decision.choice})


def awaiting_approval() -> set[int]:
    """Return the ids of the disputes with a decision that can still be approved."""
    newest = Revision.objects.filter(round=OuterRef("dispute__round")).order_by("-pk").values("pk")[:1]
    pending = Decision.objects.filter(state=State.PENDING, dispute__closed_at=None)
    return {
        decision.dispute_id
        for decision in pending.select_related("dispute__round").annotate(newest=Subquery(newest))
        if (round_ := decision.dispute.round) and decision.basis == choices.basis_at(round_, decision.newest)
    }


def option_of(round_: Round, decision: Decision, now: datetime) -> Option:
    if decision.choice == Choice.ENTER:
        return choices.by_hand(round_, decision.result, now)
    for option in choices.options(round_, now):
        if (option.choice, option.revision and option.revision.pk) == (decision.choice, decision.revision_id):
            return option
    raise Refusal("INVALID_CHOICE", _("That is not one of this dispute's choices."), 400)


def require_decidable(dispute: Dispute, round_: Round) -> None:
    if dispute.closed_at:
        detail = _("This dispute is closed. %(resolution)s") % {
            "resolution": dispute.get_resolution_display()
        }
        raise Refusal("ALREADY_DECIDED", detail)
    if dispute.player_id and (round_.disputed or not round_.is_finished):
        raise Refusal("ROUND_UNDECIDED", _("A contest is answered once the round itself has an outcome."))


@contextmanager
def _lock_dispute(dispute: Dispute, now: datetime) -> Iterator[tuple[LockedStream, Round]]:
    if dispute.round_id is None:
        raise Refusal("INVALID_CHOICE", _("This dispute is about no round that took bets here."), 400)
    with lock_stream(dispute.source_table_id, now=now) as locked:
        [round_] = locked.rounds(pk=dispute.round_id)
        locks.rounds([round_.pk])
        dispute.refresh_from_db()
        require_decidable(dispute, round_)
        yield locked, round_


def _needs_approval(dispute: Dispute, round_: Round, option: Option, act: Act) -> bool:
    assert act.by
    previews = [settle.preview(round_, each.effect) for each in [option, *choices.options(round_, act.now)]]
    if choices.needs_approval(round_, previews):
        return True
    settle.lock_wallets([round_])
    return bool(choices.over_allowance(dispute, [(option, previews[0])], allowances.read(act.by.pk, act.now)))


def _require_current(locked: LockedStream, round_: Round, basis: str) -> None:
    waiting = locked.source_table.events.filter(position__gt=locked.stream.applied, round_key=round_.key)
    # A stream may stay parked for days, and its players should not wait that long for a decision.
    if waiting.exists() and not locked.stream.parked_at:
        detail = _("News of this round is waiting for a worker. Look again in a moment.")
        raise Refusal("STALE_PREVIEW", detail)
    if basis != choices.basis(round_):
        raise Refusal("STALE_PREVIEW", _("The round has changed since that preview. Look at it again."))


def _require_pending(decision: Decision) -> None:
    decision.refresh_from_db(fields=["state", "answer"])  # the answer goes if its player is erased
    if decision.state != State.PENDING:
        details: dict[str, str] = {
            State.APPLIED: _("This decision is applied."),
            State.REJECTED: _("This decision is rejected."),
            State.LAPSED: _("This decision is lapsed."),
        }
        raise Refusal("ALREADY_DECIDED", details[decision.state])


def _apply(locked: LockedStream, round_: Round, decision: Decision, option: Option, act: Act) -> None:
    dispute = decision.dispute
    effect = option.effect
    before = _status_and_result(round_)
    what = _describe_option(round_, option)
    answer = decision.answer or what
    cases.close(
        dispute, round_, resolution=SENTENCES.join([what, decision.reason]), answer=answer, now=act.now
    )

    if option.choice != Choice.KEEP:
        if effect.pk is None:
            effect.by = decision.by
            effect.reason = decision.reason
            effect.save()
        round_.rev = (option.revision and option.revision.rev) or round_.rev
        moved = settle.preview(round_, effect).moved_hundredths
        Correction.objects.create(
            source=locked.source, round=round_, revision=effect, decision=decision, moved=moved, at=act.now
        )
        settle.settle(locked, round_, effect, clawback=decision.clawback)
    round_.decided = True
    shoe_cards.recount(locked, round_.shoe)

    decision.state = State.APPLIED
    decision.save()
    after = _status_and_result(round_) | {"choice": decision.choice, "clawback": decision.clawback}
    act.log("approve decision" if decision.second else "decide dispute", dispute, before=before, after=after)
    sent = [revision for revision in revisions.for_round(round_) if revision.seq]
    if sent and (option.choice != Choice.KEEP or _source_awaits_answer(dispute, round_, sent[-1])):
        assert sent[-1].seq
        locked.reporter.notice(sent[-1].seq, "CORRECTION_DECIDED", f"{round_.as_text()}: {what}")


def _source_awaits_answer(dispute: Dispute, round_: Round, last_sent: Revision) -> bool:
    """Tell whether the source had a part in the dispute, and so is told even that nothing changes."""
    if dispute.kind == Dispute.Kind.STAFF:
        return last_sent.pk != round_.revision_id and last_sent.created_at >= dispute.opened_at
    return dispute.player_id is None


def _status_and_result(round_: Round) -> dict[str, object]:
    return {"status": round_.status, "result": round_.outcome}


def _describe_option(round_: Round, option: Option) -> Text:
    keeps = option.choice == Choice.KEEP
    if option.effect.cancels:
        return phrases.STAYS_VOID() if keeps else phrases.VOIDED()
    result = round_.rulebook.describe(round_.read(option.effect.outcome))
    return (phrases.RESULT_STANDS if keeps else phrases.RESULT_CHANGED)(result=result)

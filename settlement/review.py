"""Decides whether a source's result or correction takes effect automatically, or waits for finance."""

from datetime import datetime

from django.utils.timezone import localtime

from common import locks
from common.phrases import SENTENCES, Text, number
from rounds import pausing, revisions
from rounds.lifecycle import Effects
from rounds.locked_stream import LockedStream
from rounds.models import Origin, Round, Status
from rounds.revisions import Claim
from settlement import correction_guardrails, settle
from settlement.disputes import cases, phrases
from settlement.disputes.cases import Objection
from settlement.models import Bet, Correction
from tables.models import Trust

CUTOFF_UNKNOWN = Objection(
    "CUTOFF_UNKNOWN",
    phrases.CUTOFF_UNKNOWN(),
    needs_finance=True,
)


def review(locked: LockedStream, effects: Effects) -> bool:
    """Settle, hold or dispute the rounds that one event affected.

    Return True if wallets may be locked. The caller must then commit before doing anything else.
    """
    rounds = {claim.round for claim in effects.claims} | set(filter(None, [effects.cutoff_unknown]))
    locks.rounds(round_.pk for round_ in rounds if round_.open_position)
    with_bets = {round_ for round_ in rounds if settle.has_bets(round_)}
    if len(with_bets) > 1:
        locks.guardrails(locked.source.pk)
        settle.lock_wallets(with_bets)

    if (round_ := effects.cutoff_unknown) and round_ in with_bets and not round_.is_finished:
        round_.cutoff_unknown = True
        dispute_and_hold(locked, round_, CUTOFF_UNKNOWN, has_bets=True)
    for round_, cutoff in effects.missed_cutoffs.items():
        _refer_late_bets(locked, round_, cutoff)
    for claim in effects.claims:
        _review(locked, claim, has_bets=claim.round in with_bets)
    return bool(with_bets)


def _refer_late_bets(locked: LockedStream, round_: Round, cutoff: datetime) -> None:
    if count := Bet.objects.filter(round=round_, placed_at__gte=cutoff, refund_reason="").count():
        when = localtime(cutoff).time().isoformat("milliseconds")
        message = phrases.LATE_BETS_SETTLED(time=when, count=number(count))
        cases.refer_to_finance(round_, Objection("LATE_BETS_SETTLED", message), revision=None, now=locked.now)


def _review(locked: LockedStream, claim: Claim, *, has_bets: bool) -> None:
    round_, revision = claim.round, claim.revision
    assert revision.seq
    if revision.origin == Origin.SNAPSHOT:
        if round_.is_finished and has_bets:
            revisions.record_conflict(locked, revision, phrases.SNAPSHOT_CONTRADICTS(round=round_))
            return
        revision.save()
    corrects = _corrects(claim, has_bets=has_bets)
    for_finance = _concerns_finance(round_, has_bets=has_bets)

    if objection := _objection(locked, claim, for_finance=for_finance):
        dispute_and_hold(locked, round_, objection, has_bets=has_bets, claim=claim)
        if corrects:
            code, state = ("DISPUTED", "waits for finance") if for_finance else ("REFUSED", "was not applied")
            locked.reporter.notice(
                revision.seq, f"CORRECTION_{code}", f"{round_}, {revision}, {state}: {objection.code}."
            )
        return

    if corrects:
        moved = settle.preview(round_, revision).moved_hundredths if has_bets else 0
        Correction.objects.create(
            source=locked.source, round=round_, revision=revision, moved=moved, at=locked.now
        )
        locked.reporter.notice(revision.seq, "CORRECTION_APPLIED", f"{round_}, {revision}, was applied.")
    cases.close_automatically(round_, revision, now=locked.now)
    settle.settle(locked, round_, revision)


def _concerns_finance(round_: Round, *, has_bets: bool) -> bool:
    """Tell whether finance has a say in the round. Without bets, it has one only once staff have asked."""
    return has_bets or round_.disputed or round_.decided


def _is_first(claim: Claim) -> bool:
    return (
        claim.revision.origin != Origin.CORRECTION
        and not claim.round.is_finished
        and all(other.origin == Origin.SNAPSHOT for other in claim.earlier)
    )


def _corrects(claim: Claim, *, has_bets: bool) -> bool:
    """Tell whether a claim counts as a correction, whatever event brought it.

    A correction counts against the guardrails, and the source gets a notice of whether it was applied.
    """
    round_, revision = claim.round, claim.revision
    if revision.origin == Origin.CORRECTION:
        return True
    if revision.origin == Origin.SNAPSHOT:
        return has_bets and not _is_first(claim)
    if not round_.is_finished:
        return False
    # A result for a round that a snapshot has already filled in is not a correction if both pay the same.
    return not _confirms(claim) or (has_bets and settle.preview(round_, revision).moved > 0)


def _confirms(claim: Claim) -> bool:
    round_, revision = claim.round, claim.revision
    if revision.cancels or round_.status == Status.CANCELLED:
        return revision.cancels and round_.status == Status.CANCELLED
    declared = settle.rates(round_, revision.outcome)
    return not revision.problem and settle.rates(round_, round_.outcome).items() <= declared.items()


def _objection(locked: LockedStream, claim: Claim, *, for_finance: bool) -> Objection | None:
    """Return why the claim cannot be applied automatically, or None if it can.

    The checks follow the trust table in docs/money.md, from the top.
    """
    round_, revision, trust = claim.round, claim.revision, locked.source.trust
    if revision.cancels and not round_.is_finished:
        return None
    is_first = _is_first(claim)
    if revision.problem and not (is_first and trust == Trust.TRUSTED and revision.outcome):
        message = phrases.INCONSISTENT(claim=_name(claim), problem=revision.problem_text)
        return Objection("RESULT_INCONSISTENT", message)
    if not for_finance:
        return None
    if cases.waits_for_finance(round_):
        return Objection("DISPUTE_OPEN", phrases.DISPUTE_OPEN(claim=_name(claim)))
    if claim.shoe_unknown:
        return Objection("SNAPSHOT_ONLY", phrases.SHOE_UNKNOWN())
    if revision.origin == Origin.SNAPSHOT and trust != Trust.TRUSTED:
        return Objection("SNAPSHOT_ONLY", phrases.SNAPSHOT_ONLY())
    return None if is_first else _objection_to_correction(locked, claim)


def _objection_to_correction(locked: LockedStream, claim: Claim) -> Objection | None:
    round_, revision, name = claim.round, claim.revision, _name(claim)
    if not round_.is_finished and revisions.only_repeats(claim):
        return Objection("REPEATS_HELD_RESULT", phrases.REPEATS_HELD_RESULT(claim=name))

    # Lock first, so that the figures checked here are still true when the money moves.
    locks.guardrails(locked.source.pk)
    settle.lock_wallets([round_])
    preview = settle.preview(round_, revision)

    after_cancel = round_.status == Status.CANCELLED and not revision.cancels
    if after_cancel and (preview.moved or revision.origin != Origin.CORRECTION):
        return Objection("RESULT_AFTER_CANCEL", phrases.AFTER_CANCEL(claim=name))
    if round_.is_finished and not preview.moved:
        return None
    if round_.decided:
        return Objection("AFTER_DECISION", phrases.AFTER_DECISION(claim=name))
    if locked.source.trust == Trust.MANUAL:
        return Objection("MANUAL_TRUST", phrases.MANUAL_TRUST(claim=name))
    if trips := correction_guardrails.tripped(locked.source, round_, preview, claim.arrived_at):
        message = phrases.GUARDRAIL(claim=name, trips=SENTENCES.join(trips))
        return Objection("GUARDRAIL", message, needs_finance=True)
    return None


def dispute_and_hold(
    locked: LockedStream, round_: Round, objection: Objection, *, has_bets: bool, claim: Claim | None = None
) -> None:
    """Send the round to finance if it has a say, and hold it if it is waiting for a result.

    No money moves: what was paid stays paid, and open bets stay open.
    """
    if _concerns_finance(round_, has_bets=has_bets):
        cases.refer_to_finance(round_, objection, revision=claim.revision if claim else None, now=locked.now)
    hold_if_waiting(locked, round_)


def hold_if_waiting(locked: LockedStream, round_: Round) -> None:
    if round_.status == Status.CLOSED:
        revisions.hold(locked, round_)
        pausing.pause_if_often_held(locked, round_)


def _name(claim: Claim) -> Text:
    if rev := claim.revision.rev:
        return phrases.REV(rev=rev)
    return phrases.CANCEL() if claim.revision.cancels else phrases.SNAPSHOT_RESULT()

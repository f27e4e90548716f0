"""Records what a source says about how a round ended. `settlement.review` decides if it takes effect."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
from django.db.models import QuerySet

from common import prepared
from common.phrases import Text, columns
from rounds import betting_window, phrases, public_state
from rounds.feed import schema
from rounds.locked_stream import LockedStream
from rounds.models import Origin, Revision, Round, Status


@dataclass(frozen=True)
class Claim:
    """A new revision to be reviewed, with the ones that the round had before it."""

    round: Round
    revision: Revision
    earlier: list[Revision]
    arrived_at: datetime
    #: It is from a snapshot that came after lost events and named no shoe, so it may be another round's.
    shoe_unknown: bool = False


def judge(round_: Round, result: Any, *, complete: bool, origin: Origin, **fields: Any) -> Revision:
    """Check a result by the round's own rules, and return it as an unsaved revision."""
    verdict = round_.rulebook.judge(
        result,
        complete=complete,
        rules=betting_window.terms_of(round_).rules,
        dealt=round_.card_events,
        gaps=round_.deal_gaps or (),
        correction=origin in (Origin.CORRECTION, Origin.BY_HAND),
    )
    return Revision(
        round=round_,
        origin=origin,
        complete=complete,
        result=msgspec.to_builtins(result),
        outcome=msgspec.to_builtins(verdict.outcome),
        **columns("problem", verdict.problem or ""),
        **fields,
    )


def for_round(round_: Round) -> list[Revision]:
    return _revisions_of(round_.pk)


@prepared.compiled
def _revisions_of(round_id: int) -> QuerySet[Revision]:
    return Revision.objects.filter(round=round_id).order_by("pk")


def record_result(
    locked: LockedStream,
    round_: Round,
    event: schema.RoundResult | schema.RoundCorrect,
    *,
    arrived_at: datetime,
) -> list[Claim]:
    """Store a result or a correction and return its claim. A repeated or stale `rev` gives no claim."""
    data = event.data
    revision = judge(
        round_,
        data.result,
        complete=data.complete,
        origin=Origin.RESULT if isinstance(event, schema.RoundResult) else Origin.CORRECTION,
        rev=data.rev,
        seq=event.seq,
        reason=getattr(data, "reason", ""),
        created_at=locked.now,
    )
    earlier = for_round(round_)
    numbered = {other.rev: other for other in earlier if other.rev and not other.conflict}
    if first := numbered.get(data.rev):
        if not same_result(round_, first, revision):
            record_conflict(locked, revision, phrases.REV_CHANGED(rev=data.rev, round=round_))
        return []
    if (highest := max(numbered, default=0)) > data.rev:
        locked.reporter.notice(
            event.seq, "REVISION_STALE", f"Rev {data.rev} of {round_} came after rev {highest}."
        )
        return []
    prepared.insert(revision)
    return [Claim(round_, revision, earlier, arrived_at)]


def record_cancel(
    locked: LockedStream, round_: Round, event: schema.RoundCancel, *, arrived_at: datetime
) -> list[Claim]:
    """Store a cancel and return its claim. A repeated cancel gives no claim."""
    earlier = for_round(round_)
    without_conflict = [other for other in earlier if not other.conflict]
    if without_conflict and without_conflict[-1].origin == Origin.CANCEL:
        return []
    reason = f"{event.data.reason}: {event.data.note}" if event.data.note else event.data.reason
    revision = Revision.objects.create(
        round=round_, origin=Origin.CANCEL, seq=event.seq, reason=reason, created_at=locked.now
    )
    return [Claim(round_, revision, earlier, arrived_at)]


def record_conflict(locked: LockedStream, revision: Revision, what: Text) -> None:
    assert revision.seq
    revision.conflict = True
    revision.save()
    locked.reporter.fault(revision.seq, "REVISION_CONFLICT", phrases.CONFLICT(what=what))


def same_result(round_: Round, a: Revision, b: Revision) -> bool:
    """Tell whether two revisions give the same result, even in different forms. `card` events are ignored."""
    if a.cancels or b.cancels:
        return False
    if a.result == b.result:
        return True
    rules = betting_window.terms_of(round_).rules
    first, second = (
        round_.rulebook.judge(round_.read(r.result), complete=r.complete, rules=rules) for r in (a, b)
    )
    return not (first.problem or second.problem) and bool(first.outcome == second.outcome)


def only_repeats(claim: Claim) -> bool:
    """Tell whether a claim only repeats an earlier revision's result, in full or as a summary."""
    revision = claim.revision
    return any(
        same_result(claim.round, revision, other)
        or (not (revision.complete or revision.cancels) and _is_part(revision.result, other.result))
        for other in claim.earlier
        if not other.conflict
    )


def _is_part(part: object, whole: object) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(_is_part(value, whole.get(key)) for key, value in part.items())
    return part == whole


def make_effective(locked: LockedStream, round_: Round, revision: Revision) -> None:
    """Make a revision the round's outcome. Call it in the transaction that moves the money."""
    was_finished = round_.is_finished
    if revision.origin == Origin.RESULT and not was_finished:
        _reveal_the_rest(locked, round_)
    round_.revision = revision
    round_.outcome = revision.outcome
    round_.rev = revision.rev or round_.rev
    round_.status = Status.CANCELLED if revision.cancels else Status.SETTLED
    round_.settled_at = round_.settled_at or locked.now
    locked.reporter.log(f"The round is {round_.status}.", round_)
    if round_.open_position or round_ == locked.stream.round or revision.origin != Origin.SNAPSHOT:
        kind = "round.cancel" if revision.cancels else "round.correct" if was_finished else "round.result"
        locked.messages.announce(kind, round_)


def hold(locked: LockedStream, round_: Round) -> None:
    round_.status = Status.HELD
    round_.held_at = locked.now
    locked.reporter.log("The round is held.", round_)
    locked.messages.announce("round.held", round_)


def reveal(locked: LockedStream, round_: Round, hands: list[str]) -> None:
    turned = {pos for hand in hands for pos in round_.rulebook.hands[hand]}
    round_.dealt = [[pos, card, face_down and pos not in turned] for pos, card, face_down in round_.dealt]
    locked.messages.announce("reveal", round_, hands=hands)


def _reveal_the_rest(locked: LockedStream, round_: Round) -> None:
    hidden = {pos for pos, card in public_state.cards(round_).items() if card is None}
    for hand, positions in round_.rulebook.hands.items():
        if hidden.intersection(positions):
            reveal(locked, round_, [hand])

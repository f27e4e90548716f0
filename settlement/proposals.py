"""Records a second person's answer to a proposal, and brings a rejection to its proposer."""

from django.db.models import QuerySet

from common.prepared import compiled
from settlement.models import Adjustment, Closing, Decision
from tables.staff_log import Act

AnyProposal = Adjustment | Decision | Closing


def record_answer(proposal: AnyProposal, act: Act) -> None:
    """Note who answered, when and why. The caller saves the proposal."""
    proposal.second = act.by
    proposal.second_at = act.now
    proposal.second_reason = act.reason


def reject(proposal: AnyProposal, act: Act) -> None:
    record_answer(proposal, act)
    proposal.state = proposal.State.REJECTED
    proposal.rejection_unread = act.by != proposal.by
    proposal.save()


def unread_rejections(proposer_id: int | None) -> list[AnyProposal]:
    """Return them oldest first. Every page asks, so the queries are compiled once."""
    return [
        *_unread_adjustments(proposer_id),
        *_unread_decisions(proposer_id),
        *_unread_closings(proposer_id),
    ]


def mark_read(proposals: QuerySet[AnyProposal], proposer_id: int | None) -> None:
    unread = proposals.filter(by=proposer_id, rejection_unread=True)
    if unread.exists():  # on SQLite, even an update of no rows waits for the write lock
        unread.update(rejection_unread=False)


@compiled
def _unread_adjustments(proposer_id: int) -> QuerySet[Adjustment]:
    return (
        Adjustment.objects.filter(by=proposer_id, rejection_unread=True)
        .select_related("second")
        .order_by("pk")
    )


@compiled
def _unread_decisions(proposer_id: int) -> QuerySet[Decision]:
    unread = Decision.objects.filter(by=proposer_id, rejection_unread=True)
    return unread.select_related("second", "dispute").order_by("pk")


@compiled
def _unread_closings(proposer_id: int) -> QuerySet[Closing]:
    unread = Closing.objects.filter(by=proposer_id, rejection_unread=True)
    return unread.select_related("second").order_by("pk")

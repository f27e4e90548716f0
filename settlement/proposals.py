"""Records a second person's answer to an adjustment or a decision, and brings a rejection to its proposer."""

from django.db.models import QuerySet

from settlement.models import Adjustment, Decision
from tables.staff_log import Act


def record_answer(proposal: Adjustment | Decision, act: Act) -> None:
    """Note who answered, when and why. The caller saves the proposal."""
    proposal.second = act.by
    proposal.second_at = act.now
    proposal.second_reason = act.reason


def reject(proposal: Adjustment | Decision, act: Act) -> None:
    record_answer(proposal, act)
    proposal.state = proposal.State.REJECTED
    proposal.rejection_unread = act.by != proposal.by
    proposal.save()


def unread_rejections(proposer_id: int | None) -> list[Adjustment | Decision]:
    unread = {"by": proposer_id, "rejection_unread": True}
    return [
        *Adjustment.objects.filter(**unread).select_related("second").order_by("pk"),
        *Decision.objects.filter(**unread).select_related("second", "dispute").order_by("pk"),
    ]


def mark_read(proposals: QuerySet[Adjustment] | QuerySet[Decision], proposer_id: int | None) -> None:
    unread = proposals.filter(by=proposer_id, rejection_unread=True)
    if unread.exists():  # on SQLite, even an update of no rows waits for the write lock
        unread.update(rejection_unread=False)

from django.db import models
from django.db.models import F, Q
from django.utils.translation import pgettext_lazy

from settlement.models.proposals import Proposal
from settlement.models.wallet_calls import WalletCall


class Closing(Proposal):
    """Finance's word that a wallet call was settled outside Cutcard. It may need a second person."""

    class State(models.TextChoices):
        PENDING = "pending", pgettext_lazy("proposal state", "awaiting approval")
        APPLIED = "applied", pgettext_lazy("proposal state", "Applied")
        REJECTED = "rejected", pgettext_lazy("proposal state", "Rejected")

    call = models.ForeignKey(WalletCall, models.PROTECT, related_name="closings", db_constraint=False)
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["call"], condition=~Q(state="rejected"), name="one_closing_per_call"
            ),
            models.CheckConstraint(
                condition=~Q(state="applied") | Q(second=None) | ~Q(second=F("by")),
                name="closing_second_is_another",
            ),
        ]
        indexes = [models.Index(fields=["by"], condition=Q(rejection_unread=True), name="closing_unread")]

    def __str__(self) -> str:
        return f"Closing {self.pk}"

    @property
    def has_lapsed(self) -> bool:
        """Tell whether the wallet did the call while this awaited approval."""
        return self.state == self.State.PENDING and self.call.ended_at is not None

from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from common import formats
from common.phrases import Text
from settlement import phrases
from settlement.models.accounts import Player
from settlement.models.proposals import Proposal


class Adjustment(Proposal):
    """Money moved by hand between the house and a wallet. Above the threshold it needs a second person."""

    class State(models.TextChoices):
        PENDING = "pending", pgettext_lazy("proposal state", "awaiting approval")
        POSTED = "posted", pgettext_lazy("proposal state", "Posted")
        REJECTED = "rejected", pgettext_lazy("proposal state", "Rejected")

    player = models.ForeignKey(Player, models.PROTECT, related_name="adjustments")
    key = models.UUIDField(help_text="Of the form that asked for it, which may be sent twice.")
    amount = models.BigIntegerField(help_text="What the wallet gains.")
    state = models.CharField(_("state"), max_length=8, choices=State, default=State.PENDING)

    class Meta:
        verbose_name = _("adjustment")
        verbose_name_plural = _("adjustments")
        constraints = [
            models.UniqueConstraint(fields=["key", "player"], name="one_adjustment_per_key"),
            models.CheckConstraint(condition=~Q(amount=0), name="adjustment_moves_money"),
            models.CheckConstraint(
                condition=~Q(state="posted") | Q(second=None) | ~Q(second=F("by")),
                name="adjustment_second_is_another",
            ),
        ]
        indexes = [
            models.Index(fields=["id"], condition=Q(state="pending"), name="adjustment_to_approve"),
            models.Index(fields=["by"], condition=Q(rejection_unread=True), name="adjustment_unread"),
        ]

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> Text:
        return phrases.ADJUSTMENT(id=self.pk)

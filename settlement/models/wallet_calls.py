from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from common import formats
from common.indexes import TimeIndex
from common.phrases import Text
from rounds.models import Round
from settlement import phrases
from settlement.models.accounts import Player
from settlement.models.adjustments import Adjustment
from settlement.models.operators import Operator

#: `WalletCall.is_debt`, for a query of calls.
IS_DEBT = Q(state="refused", amount__lt=0, ended_at=None)


class Outcome(models.TextChoices):
    """How one try of a call ended."""

    DONE = "done", pgettext_lazy("call state", "Done")
    REFUSED = "refused", pgettext_lazy("call state", "Refused")
    UNKNOWN = "unknown", pgettext_lazy("call state", "Unknown")
    NOT_SENT = "not_sent", pgettext_lazy("call state", "Not Sent")


class WalletCall(models.Model):
    """A call that moves money in an operator's wallet. It is stored before it is sent, and never deleted.

    It is open until `ended_at` is set. A debit ends after its one try. The others are the outbox, and stay
    open until the wallet has done them or finance has closed them.
    """

    class Name(models.TextChoices):
        DEBIT = "debit", pgettext_lazy("wallet call", "Debit")
        ROLLBACK = "rollback", pgettext_lazy("wallet call", "Rollback")
        CREDIT = "credit", pgettext_lazy("wallet call", "Credit")
        ADJUST = "adjust", pgettext_lazy("wallet call", "Adjust")

    class State(models.TextChoices):
        UNANSWERED = "unanswered", pgettext_lazy("call state", "Unanswered")
        DONE = "done", pgettext_lazy("call state", "Done")  # for a debit, its slip is taken too
        REFUSED = "refused", pgettext_lazy("call state", "Refused")
        ROLLED_BACK = "rolled_back", pgettext_lazy("call state", "Rolled Back")  # only a debit
        NOT_SENT = "not_sent", pgettext_lazy("call state", "Not Sent")  # only a debit
        CLOSED = "closed", pgettext_lazy("call state", "Settled outside Cutcard")

    class Reason(models.TextChoices):
        CORRECTION = "correction", pgettext_lazy("call reason", "Correction")
        VOID = "void", pgettext_lazy("call reason", "Void")
        ADJUSTMENT = "adjustment", pgettext_lazy("call reason", "Adjustment")

    key = models.CharField("call id", max_length=32, help_text="The `id` that the wallet gets.")
    name = models.CharField(max_length=8, choices=Name)
    operator = models.ForeignKey(
        Operator, models.PROTECT, related_name="wallet_calls", db_constraint=False, db_index=False
    )
    player = models.ForeignKey(
        Player, models.PROTECT, related_name="wallet_calls", db_constraint=False, db_index=False
    )
    round = models.ForeignKey(
        Round, models.PROTECT, null=True, related_name="+", db_constraint=False, db_index=False
    )
    amount = models.BigIntegerField(help_text="As the call's body has it. Only an adjust's can be negative.")
    bets = models.JSONField(null=True, help_text="As the call's body has them.")
    reason = models.CharField(max_length=10, choices=Reason, blank=True)
    debit = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="rollbacks", db_constraint=False, db_index=False
    )
    adjustment = models.ForeignKey(
        Adjustment,
        models.PROTECT,
        null=True,
        related_name="wallet_calls",
        db_constraint=False,
        db_index=False,
    )
    #: A debit's, as its slip has them.
    slip_key = models.CharField("idempotency key", max_length=255, null=True)  # noqa: DJ001
    fingerprint = models.CharField(max_length=32, blank=True)
    created_at = models.DateTimeField()

    state = models.CharField(max_length=11, choices=State, default=State.UNANSWERED)
    try_count = models.PositiveIntegerField(default=0)
    #: When a sender next takes it up: to send it or, for a debit, to roll it back. With null, none does.
    due_at = models.DateTimeField(null=True)
    #: A try has begun, and has no answer yet. If its sender has died, `due_at` passes with this still set.
    is_sending = models.BooleanField(default=False)
    #: What the player was told, if a debit made no bet: its `code`, `detail` and `status`.
    refusal = models.JSONField(null=True)
    flagged_at = models.DateTimeField(null=True, help_text="When it raised an incident.")
    ended_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("wallet call")
        verbose_name_plural = _("wallet calls")
        constraints = [
            models.UniqueConstraint(fields=["key"], name="one_wallet_call_per_id"),
            # A debit has a `due_at` while it is open. Were `ended_at` the test, a bet could be planned to
            # read `wallet_call_open`, which holds every operator's backlog.
            models.UniqueConstraint(
                fields=["player", "slip_key"],
                condition=Q(slip_key__isnull=False, due_at__isnull=False),
                name="one_open_debit_per_key",
            ),
            models.UniqueConstraint(
                fields=["debit"], condition=Q(debit__isnull=False), name="one_rollback_per_debit"
            ),
            models.CheckConstraint(
                condition=Q(amount__gt=0) | Q(name="credit", amount=0) | Q(name="adjust", amount__lt=0),
                name="wallet_call_amount_fits",
            ),
        ]
        indexes = [
            models.Index(fields=["player", "round"], name="wallet_call_by_player"),
            models.Index(fields=["operator", "due_at"], condition=Q(ended_at=None), name="wallet_call_open"),
            TimeIndex(fields=["created_at"], name="wallet_call_by_time"),
            TimeIndex(fields=["ended_at"], condition=Q(ended_at__isnull=False), name="wallet_call_by_end"),
        ]

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> Text:
        names = {
            "debit": phrases.DEBIT,
            "rollback": phrases.ROLLBACK,
            "credit": phrases.CREDIT,
            "adjust": phrases.ADJUST,
        }
        return names[self.name](id=self.key)

    @property
    def may_be_applied(self) -> bool:
        """Tell whether an open call in the outbox has had a try that the wallet did not plainly refuse."""
        if self.name == self.Name.DEBIT or self.ended_at:
            return False
        return self.try_count > self.tries.exclude(outcome=Outcome.UNKNOWN).count()

    @property
    def takes_back(self) -> bool:
        """Tell whether this is a negative adjust. Once refused it is a debt, and only finance resends it."""
        return self.amount < 0

    @property
    def is_debt(self) -> bool:
        return self.takes_back and self.state == self.State.REFUSED

    def get_refusal_display(self) -> str:
        """Return what the player was told, for a debit that was refused."""
        told = self.refusal or {}
        return formats.stored(told.get("detail", ""), told.get("detail_phrase"))

    @property
    def wallet_change(self) -> int:
        """Return what the player's balance gains if the wallet applies the call."""
        return -self.amount if self.name == self.Name.DEBIT else self.amount

    def is_in_flight(self, now: datetime) -> bool:
        return self.is_sending and self.due_at is not None and self.due_at > now


class WalletTry(models.Model):
    """What came of sending a call once. A call whose first try went through has no such row."""

    call = models.ForeignKey(WalletCall, models.PROTECT, related_name="tries", db_constraint=False)
    outcome = models.CharField(max_length=8, choices=Outcome)
    status = models.PositiveSmallIntegerField(null=True, help_text="HTTP's.")
    text = models.TextField(help_text="The start of the wallet's answer, or why there was none.")
    text_phrase = models.JSONField(null=True, editable=False)
    at = models.DateTimeField()

    class Meta:
        verbose_name_plural = "wallet tries"

    def __str__(self) -> str:
        return f"Try {self.pk}"

    def get_text_display(self) -> str:
        return formats.stored(self.text, self.text_phrase)


class ReportedBalance(models.Model):
    """The last balance that an operator's wallet gave for a player. It is shown, and decides nothing."""

    player = models.OneToOneField(
        Player, models.CASCADE, primary_key=True, related_name="reported_balance", db_constraint=False
    )
    amount = models.BigIntegerField()
    at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Reported balance of {self.player}"

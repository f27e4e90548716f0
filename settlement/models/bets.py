from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from common import formats
from common.indexes import IdRangeIndex, TimeIndex
from rounds.models import Round
from settlement.models.accounts import Player
from settlement.models.currencies import Currency
from settlement.models.operators import Operator

# The database does not check the foreign keys of bets and ledger rows. A check locks the referenced row,
# which every bet on a round shares, and slows settlement. Instead, referenced rows cannot be deleted, and
# the audit checks every reference.


class Slip(models.Model):
    """Bets that were accepted together, once."""

    player = models.ForeignKey(
        Player, models.PROTECT, related_name="slips", db_constraint=False, db_index=False
    )
    key = models.CharField("idempotency key", max_length=255)
    fingerprint = models.CharField(max_length=32, help_text="Of the request, to tell a retry from a mistake.")
    round = models.ForeignKey(Round, models.PROTECT, related_name="+", db_constraint=False, db_index=False)
    balance_after = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "player"], name="one_slip_per_key")]

    def __str__(self) -> str:
        return self.key


class Bet(models.Model):
    class Status(models.TextChoices):
        OPEN = "open", pgettext_lazy("bet status", "Open")
        WON = "won", pgettext_lazy("bet status", "Won")
        LOST = "lost", pgettext_lazy("bet status", "Lost")
        PUSH = "push", pgettext_lazy("bet status", "Push")
        REFUNDED = "refunded", pgettext_lazy("bet status", "Refunded")

    class RefundReason(models.TextChoices):
        LATE = "late", pgettext_lazy("refund reason", "Late")
        CANCELLED = "cancelled", pgettext_lazy("refund reason", "Cancelled")
        INCOMPLETE = "incomplete", pgettext_lazy("refund reason", "Incomplete")

    slip = models.ForeignKey(Slip, models.PROTECT, related_name="bets", db_constraint=False, db_index=False)
    player = models.ForeignKey(
        Player, models.PROTECT, related_name="bets", db_constraint=False, db_index=False
    )
    operator = models.ForeignKey(
        Operator, models.PROTECT, related_name="+", db_constraint=False, db_index=False
    )
    currency = models.ForeignKey(
        Currency, models.PROTECT, related_name="+", db_constraint=False, db_index=False
    )
    round = models.ForeignKey(Round, models.PROTECT, related_name="bets", db_constraint=False, db_index=False)
    spot = models.CharField(max_length=24)
    stake = models.BigIntegerField()
    held = models.BigIntegerField(help_text="What left the wallet.")
    placed_at = models.DateTimeField()

    # Settlement changes only these. They have no index, so PostgreSQL updates a bet without index writes.
    status = models.CharField(max_length=8, choices=Status, default=Status.OPEN)
    returned = models.BigIntegerField(null=True, help_text="All that came back, the stake included.")
    refund_reason = models.CharField(max_length=10, choices=RefundReason, blank=True)

    class Meta:
        verbose_name = _("bet")
        verbose_name_plural = _("bets")
        constraints = [
            models.CheckConstraint(
                condition=Q(stake__gt=0, held__gte=F("stake")), name="bet_holds_its_stake"
            ),
            models.CheckConstraint(
                condition=Q(status="open", returned=None)
                | (~Q(status="open") & Q(returned__isnull=False, returned__gte=0)),
                name="finished_bet_has_returned",
            ),
        ]
        indexes = [
            models.Index(fields=["round", "player"], name="bet_by_round"),
            models.Index(fields=["player", "placed_at"], name="bet_by_player"),
            TimeIndex(fields=["placed_at"], name="bet_by_time"),
        ]

    def __str__(self) -> str:
        return _("Bet %(id)s") % {"id": self.pk}


class BetChange(models.Model):
    """A bet as it was placed, or as one run of settlement left it. The database refuses to change it."""

    bet = models.ForeignKey(Bet, models.PROTECT, related_name="+", db_constraint=False, db_index=False)
    operator = models.ForeignKey(
        Operator, models.PROTECT, related_name="+", db_constraint=False, db_index=False
    )
    returned = models.BigIntegerField(null=True)
    refund_reason = models.CharField(max_length=10, choices=Bet.RefundReason, blank=True)
    at = models.DateTimeField()

    class Meta:
        # On PostgreSQL a migration makes this the only index of ids, so always filter by operator.
        constraints = [models.UniqueConstraint(fields=["operator", "id"], name="bet_change_by_operator")]
        indexes = [IdRangeIndex(fields=["bet"], name="bet_change_by_bet")]

    def __str__(self) -> str:
        return f"Change {self.pk} of bet {self.bet_id}"

    @property
    def status(self) -> Bet.Status:
        if self.returned is None:
            return Bet.Status.OPEN
        if self.refund_reason:
            return Bet.Status.REFUNDED
        if self.returned == self.bet.held:
            return Bet.Status.PUSH
        return Bet.Status.WON if self.returned > self.bet.held else Bet.Status.LOST


class Exposure(models.Model):
    """The most that a spot can cost the house in a round. Kept only where the table has a cap."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="+", db_constraint=False, db_index=False)
    spot = models.CharField(max_length=24)
    micro_units = models.BigIntegerField(help_text="Millionths of a base unit.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "spot"], name="one_exposure_per_spot")]

    def __str__(self) -> str:
        return f"Exposure on {self.spot}"


class RefusedBet(models.Model):
    player = models.ForeignKey(Player, models.PROTECT, related_name="refused_bets")
    round_id = models.BigIntegerField(null=True, db_index=True, help_text="As asked for; it may not exist.")
    key = models.CharField("idempotency key", max_length=255, db_index=True)
    wagers = models.JSONField(default=list)
    code = models.CharField(max_length=24)
    detail = models.TextField()
    detail_phrase = models.JSONField(null=True, editable=False)
    at = models.DateTimeField()

    class Meta:
        verbose_name = _("refused bet")
        verbose_name_plural = _("refused bets")

    def __str__(self) -> str:
        return _("%(code)s for %(player)s") % {"code": self.code, "player": self.player}

    def get_detail_display(self) -> str:
        return formats.stored(self.detail, self.detail_phrase)

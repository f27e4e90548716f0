from django.db import models
from django.db.models import Case, Q, When
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from common import formats
from common.phrases import Text
from settlement import phrases
from settlement.models.currencies import Currency
from settlement.models.operators import LimitSet, Operator
from tables.models import Credential

#: `Player.balance`, for a query of players.
SHOWN_BALANCE = Case(
    When(operator__wallet_url="", then="wallet__balance"),
    default=Coalesce("reported_balance__amount", 0, output_field=models.BigIntegerField()),
)


class Player(models.Model):
    operator = models.ForeignKey(Operator, models.PROTECT, related_name="players", db_index=False)
    external_id = models.CharField(max_length=128)
    currency = models.ForeignKey(Currency, models.PROTECT, related_name="+")
    blocked = models.BooleanField(default=False, help_text="By the operator.")
    blocked_by_staff = models.BooleanField(default=False, help_text="The operator cannot lift it.")
    excluded_until = models.DateTimeField(null=True, blank=True)
    #: Null for the operator's default set.
    limit_set = models.ForeignKey(
        LimitSet, models.PROTECT, null=True, blank=True, related_name="players", db_index=False
    )
    created_at = models.DateTimeField()
    erased_at = models.DateTimeField(null=True, blank=True, help_text="When who they were was erased.")

    class Meta:
        verbose_name = _("player")
        verbose_name_plural = _("players")
        constraints = [models.UniqueConstraint(fields=["external_id", "operator"], name="one_player_per_id")]
        indexes = [models.Index(fields=["operator", "id"], name="player_by_operator")]

    def __str__(self) -> str:
        return self.external_id

    @property
    def is_blocked(self) -> bool:
        return self.blocked or self.blocked_by_staff

    @property
    def balance(self) -> int:
        """Return the balance to show. If the operator holds the money, it is what its wallet last said."""
        if not self.operator.is_seamless:
            return self.wallet.balance
        return self.reported_balance.amount if hasattr(self, "reported_balance") else 0


class PlayerToken(Credential):
    PREFIX = "pl"

    player = models.ForeignKey(Player, models.CASCADE, related_name="tokens")
    session = models.CharField(
        max_length=255, blank=True, db_default="", help_text="The operator's own text."
    )
    #: Where a launch's Back and Cashier buttons lead. They are stored so that no link can change them.
    return_url = models.TextField(blank=True, db_default="")
    cashier_url = models.TextField(blank=True, db_default="")


class PlaySession(models.Model):
    """A player's latest stretch of play. All of their tokens and tabs share it, so no new one resets it."""

    player = models.OneToOneField(Player, models.CASCADE, primary_key=True, related_name="play_session")
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField()
    #: The last reality check that was acknowledged, or else the start.
    checked_at = models.DateTimeField()
    #: The intervals of the reality check outlast a session. The first replaces the operator's setting.
    launch_minutes = models.PositiveSmallIntegerField(null=True)
    own_minutes = models.PositiveSmallIntegerField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Session of {self.player}"


class Wallet(models.Model):
    """A player's money, and the only running balance.

    Locking its row locks that player's money. A balance below zero is a debt. If the operator holds the
    money, this is a clearing account, and every transaction leaves its balance at zero.
    """

    player = models.OneToOneField(Player, models.PROTECT, primary_key=True, related_name="wallet")
    balance = models.BigIntegerField(default=0)
    in_play = models.BigIntegerField(default=0, help_text="What open bets hold.")

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(in_play__gte=0), name="in_play_is_not_negative")]

    def __str__(self) -> str:
        return f"Wallet of {self.player}"


class Limit(models.Model):
    """A limit that a player sets on their own stakes or losses. A null amount means no limit."""

    class Kind(models.TextChoices):
        STAKE = "stake", pgettext_lazy("limit kind", "Stake")
        LOSS = "loss", pgettext_lazy("limit kind", "Loss")

    class Period(models.TextChoices):
        DAY = "day", pgettext_lazy("limit period", "Day")
        WEEK = "week", pgettext_lazy("limit period", "Week")
        MONTH = "month", pgettext_lazy("limit period", "Month")

    player = models.ForeignKey(Player, models.CASCADE, related_name="limits", db_index=False)
    kind = models.CharField(max_length=5, choices=Kind)
    period = models.CharField(max_length=5, choices=Period)
    amount = models.PositiveBigIntegerField(null=True)
    #: A looser limit that has been asked for, and when it can be confirmed.
    pending_amount = models.PositiveBigIntegerField(null=True)
    pending_from = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["player", "kind", "period"], name="one_limit_of_a_kind")
        ]

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> Text:
        period = {"day": phrases.PER_DAY, "week": phrases.PER_WEEK, "month": phrases.PER_MONTH}[self.period]
        return (phrases.STAKE_LIMIT if self.kind == self.Kind.STAKE else phrases.LOSS_LIMIT)(period=period())

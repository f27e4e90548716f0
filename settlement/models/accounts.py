from decimal import Decimal
from fractions import Fraction

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q

from common import names
from tables.models import Credential


class Currency(models.Model):
    code = models.CharField(
        max_length=8,
        primary_key=True,
        validators=[RegexValidator(r"^[A-Z0-9]{2,8}\Z", "Use 2 to 8 capital letters or digits.")],
    )
    decimals = models.PositiveSmallIntegerField(default=2, validators=[MaxValueValidator(8)])
    multiplier = models.DecimalField(
        max_digits=15,
        decimal_places=8,
        default=1,
        validators=[MinValueValidator(Decimal("0.00000001"))],
        help_text="How much of this currency stands for one base unit in limits and guardrails.",
    )

    class Meta:
        verbose_name_plural = "currencies"
        constraints = [models.CheckConstraint(condition=Q(multiplier__gt=0), name="multiplier_is_positive")]

    def __str__(self) -> str:
        return self.code

    @property
    def scale(self) -> Fraction:
        """Return the number of minor units in one base unit."""
        return Fraction(self.multiplier) * Fraction(10) ** self.decimals

    @property
    def plain_multiplier(self) -> str:
        return f"{Decimal(self.multiplier).normalize():f}"

    def to_major_units(self, minor_units: int) -> Decimal:
        return Decimal(minor_units).scaleb(-self.decimals)

    def format(self, minor_units: int) -> str:
        return f"{self.to_major_units(minor_units):,f} {self.code}"


class Operator(models.Model):
    """The site that brings players."""

    name = models.CharField(max_length=128, unique=True)
    origins = models.JSONField(default=list, blank=True, help_text="Of its pages, which may call the API.")

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        names.require_distinct(self, "name")


class OperatorKey(Credential):
    PREFIX = "op"

    operator = models.ForeignKey(Operator, models.CASCADE, related_name="keys")


class Player(models.Model):
    operator = models.ForeignKey(Operator, models.PROTECT, related_name="players", db_index=False)
    external_id = models.CharField(max_length=128)
    currency = models.ForeignKey(Currency, models.PROTECT, related_name="+")
    blocked = models.BooleanField(default=False, help_text="By the operator.")
    excluded_until = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["external_id", "operator"], name="one_player_per_id")]

    def __str__(self) -> str:
        return self.external_id


class PlayerToken(Credential):
    PREFIX = "pl"

    player = models.ForeignKey(Player, models.CASCADE, related_name="tokens")


class Wallet(models.Model):
    """A player's money, and the only running balance.

    Locking its row locks that player's money. A balance below zero is a debt.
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
        STAKE = "stake"
        LOSS = "loss"

    class Period(models.TextChoices):
        DAY = "day"
        WEEK = "week"
        MONTH = "month"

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
        return f"{self.kind} limit per {self.period}"

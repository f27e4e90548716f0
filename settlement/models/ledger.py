from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from common.indexes import TimeIndex
from rounds.models import Round
from settlement.models.accounts import Player
from settlement.models.bets import Bet
from settlement.models.currencies import Currency
from settlement.models.operators import Operator

TOUCHES_WALLET = Q(from_account="wallet") | Q(to_account="wallet")


class Account(models.TextChoices):
    WALLET = "wallet", pgettext_lazy("ledger account", "Wallet")
    IN_PLAY = "in_play", pgettext_lazy("ledger account", "In Play")
    HOUSE = "house", pgettext_lazy("ledger account", "House")
    CASHIER = "cashier", pgettext_lazy("ledger account", "Cashier")


class Cause(models.TextChoices):
    # From the cashier to the wallet, and back.
    DEPOSIT = "deposit", pgettext_lazy("ledger cause", "Deposit")
    WITHDRAWAL = "withdrawal", pgettext_lazy("ledger cause", "Withdrawal")
    # From the wallet to in play, and back.
    STAKE = "stake", pgettext_lazy("ledger cause", "Stake")
    REFUND = "refund", pgettext_lazy("ledger cause", "Refund")
    # From in play to the house: all that a bet held, whether it then wins or not.
    COLLECTION = "collection", pgettext_lazy("ledger cause", "Collection")
    # From the house to the wallet: all that a bet returns.
    PAYOUT = "payout", pgettext_lazy("ledger cause", "Payout")
    # Between the house and the wallet, either way.
    CORRECTION = "correction", pgettext_lazy("ledger cause", "Correction")
    GOODWILL = "goodwill", pgettext_lazy("ledger cause", "Goodwill")
    ADJUSTMENT = "adjustment", pgettext_lazy("ledger cause", "Adjustment")


class Transfer(models.Model):
    """An operator's deposit or withdrawal, once per key."""

    player = models.ForeignKey(Player, models.PROTECT, related_name="transfers", db_index=False)
    key = models.CharField("idempotency key", max_length=255)
    amount = models.BigIntegerField()
    balance_after = models.BigIntegerField()
    created_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "player"], name="one_transfer_per_key")]

    def __str__(self) -> str:
        return f"Transfer {self.pk}"


class Entry(models.Model):
    """One movement of one player's money. The database refuses to change or delete it."""

    player = models.ForeignKey(
        Player, models.PROTECT, related_name="entries", db_constraint=False, db_index=False
    )
    currency = models.ForeignKey(
        Currency, models.PROTECT, related_name="+", db_constraint=False, db_index=False
    )
    from_account = models.CharField(max_length=7, choices=Account)
    to_account = models.CharField(max_length=7, choices=Account)
    amount = models.BigIntegerField()
    balance_after = models.BigIntegerField(null=True, help_text="The wallet's, where the row touches it.")
    cause = models.CharField(max_length=10, choices=Cause)
    round = models.ForeignKey(
        Round, models.PROTECT, null=True, related_name="entries", db_constraint=False, db_index=False
    )
    bet = models.ForeignKey(
        Bet, models.PROTECT, null=True, related_name="entries", db_constraint=False, db_index=False
    )
    reference = models.BigIntegerField(null=True, help_text="The id of the transfer or adjustment.")
    created_at = models.DateTimeField()

    class Meta:
        verbose_name = _("ledger row")
        verbose_name_plural = _("ledger rows")
        constraints = [
            models.CheckConstraint(
                condition=Q(amount__gt=0) & ~Q(from_account=F("to_account")), name="entry_moves_money"
            ),
            models.CheckConstraint(
                condition=(TOUCHES_WALLET & Q(balance_after__isnull=False))
                | (~TOUCHES_WALLET & Q(balance_after=None)),
                name="wallet_entry_has_balance",
            ),
        ]
        indexes = [
            models.Index(fields=["player", "id"], condition=Q(balance_after__isnull=False), name="statement"),
            models.Index(fields=["round"], name="entry_by_round"),
            TimeIndex(fields=["created_at"], name="entry_by_time"),
        ]

    def __str__(self) -> str:
        return _("Ledger row %(id)s") % {"id": self.pk}

    @property
    def transfer_id(self) -> int | None:
        return self.reference if self.cause in (Cause.DEPOSIT, Cause.WITHDRAWAL) else None

    @property
    def is_clearing(self) -> bool:
        """Tell whether this deposit or withdrawal is a call to an operator's wallet, and not a transfer."""
        return self.cause in (Cause.DEPOSIT, Cause.WITHDRAWAL) and self.reference is None

    @property
    def wallet_change(self) -> int:
        return self.amount * ((self.to_account == Account.WALLET) - (self.from_account == Account.WALLET))


class PlayerCorrection(models.Model):
    """What one run of settlement changed for a player who had been paid already: a sum of their ledger rows.

    The ledger has no index that finds these few rows among a player's many, and one would slow every bet.
    """

    player = models.ForeignKey(
        Player, models.PROTECT, related_name="corrections", db_constraint=False, db_index=False
    )
    round = models.ForeignKey(Round, models.PROTECT, related_name="+", db_constraint=False, db_index=False)
    amount = models.BigIntegerField()
    goodwill = models.BigIntegerField()
    at = models.DateTimeField()
    seen = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["player", "round"], name="correction_by_player")]

    def __str__(self) -> str:
        return f"Player's correction {self.pk}"


class Tally(models.Model):
    """The totals of what one run of settlement changed, so that reports never read bets.

    A correction adds rows on its own day, and they can be negative. Refunded bets count as never placed.
    Goodwill has no spot.
    """

    round = models.ForeignKey(Round, models.PROTECT, related_name="tallies", db_constraint=False)
    operator = models.ForeignKey(
        Operator, models.PROTECT, related_name="+", db_constraint=False, db_index=False
    )
    currency = models.ForeignKey(
        Currency, models.PROTECT, related_name="+", db_constraint=False, db_index=False
    )
    spot = models.CharField(max_length=24, blank=True)
    is_correction = models.BooleanField()
    bets = models.BigIntegerField()
    staked = models.BigIntegerField()
    revenue = models.BigIntegerField(help_text="What the house gained. Returns are `staked` less this.")
    top_win = models.BigIntegerField(help_text="The largest net win of a single bet.")
    booked_at = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name_plural = "tallies"
        indexes = [models.Index(fields=["operator", "booked_at"], name="tally_by_operator")]

    def __str__(self) -> str:
        return f"Tally {self.pk}"

from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from common import names
from common.encrypted_fields import EncryptedField
from settlement.models.currencies import Currency
from tables.models import Credential


class Operator(models.Model):
    """The site that brings players."""

    class Status(models.TextChoices):
        ACTIVE = "active", pgettext_lazy("operator status", "Active")
        SUSPENDED = "suspended", pgettext_lazy("operator status", "Suspended")

    name = models.CharField(_("name"), max_length=128, unique=True)
    origins = models.JSONField(default=list, blank=True, help_text="Of its pages, which may call the API.")
    status = models.CharField(_("status"), max_length=9, choices=Status, default=Status.ACTIVE)
    all_tables = models.BooleanField(default=True, help_text="It has every table that is not private.")
    tables = models.JSONField(
        default=list, blank=True, help_text="The codes of the other tables that it has."
    )
    time_zone = models.CharField(max_length=64, blank=True, help_text="Empty for the business's.")
    sandbox = models.BooleanField(
        _("sandbox"), default=False, help_text="It stays out of revenue and statements."
    )
    credit_limit = models.DecimalField(
        max_digits=15, decimal_places=2, null=True, blank=True, help_text="In base units."
    )
    revenue_share = models.DecimalField(
        max_digits=7, decimal_places=4, null=True, blank=True, help_text="The provider's, in percent."
    )
    billing_currency = models.ForeignKey(
        Currency, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    reality_check_minutes = models.PositiveSmallIntegerField(null=True, blank=True)
    wallet_url = models.CharField(max_length=500, blank=True, help_text="Empty if Cutcard holds the money.")
    wallet_timeout_ms = models.PositiveIntegerField(default=3000)
    #: Unlike a key, these sign what Cutcard sends, so they cannot be stored as hashes.
    wallet_secret = EncryptedField(max_length=64, blank=True, editable=False)
    old_wallet_secret = EncryptedField(max_length=64, blank=True, editable=False)
    old_wallet_secret_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = _("operator")
        verbose_name_plural = _("operators")

    def __str__(self) -> str:
        return self.name

    @classmethod
    def seamless(cls) -> models.QuerySet["Operator"]:
        return cls.objects.exclude(wallet_url="")

    @property
    def is_seamless(self) -> bool:
        return bool(self.wallet_url)

    @property
    def zone(self) -> ZoneInfo:
        """Return the time zone of its days and months."""
        return ZoneInfo(self.time_zone or settings.TIME_ZONE)

    def clean(self) -> None:
        names.require_distinct(self, "name")


class OperatorKey(Credential):
    PREFIX = "op"

    operator = models.ForeignKey(Operator, models.CASCADE, related_name="keys")


class PortalLogin(models.Model):
    """Makes a user one of an operator's people, who read its portal. Such a user is never staff."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.PROTECT, related_name="portal_login")
    operator = models.ForeignKey(
        Operator, models.PROTECT, related_name="portal_logins", verbose_name=_("operator")
    )

    class Meta:
        verbose_name = _("portal login")
        verbose_name_plural = _("portal logins")

    def __str__(self) -> str:
        return str(self.user)


class LimitSet(models.Model):
    """Narrows every table's limits for some of an operator's players. Amounts are in minor units."""

    operator = models.ForeignKey(Operator, models.PROTECT, related_name="limit_sets", db_index=False)
    currency = models.ForeignKey(Currency, models.PROTECT, related_name="+", db_index=False)
    name = models.CharField(max_length=64)
    min = models.PositiveBigIntegerField()
    max = models.PositiveBigIntegerField()
    chips = models.JSONField(default=list, blank=True, help_text="Smallest first. Empty for round numbers.")
    is_default = models.BooleanField(default=False, help_text="For players who were given no other.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["operator", "currency", "name"], name="one_limit_set_per_name"),
            models.UniqueConstraint(
                fields=["operator", "currency"], condition=Q(is_default=True), name="one_default_limit_set"
            ),
            models.CheckConstraint(
                condition=Q(min__gt=0, max__gte=F("min")), name="limit_set_allows_a_stake"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.currency_id})"


class NetDeposits(models.Model):
    """An operator's deposits less its withdrawals, in one currency, as `credit.recount` last summed them."""

    operator = models.ForeignKey(Operator, models.PROTECT, related_name="net_deposits", db_index=False)
    currency = models.ForeignKey(Currency, models.PROTECT, related_name="+", db_index=False)
    amount = models.BigIntegerField()
    up_to = models.BigIntegerField(help_text="The id of the last transfer that had been made by then.")

    class Meta:
        verbose_name_plural = "net deposits"
        constraints = [models.UniqueConstraint(fields=["operator", "currency"], name="one_net_per_currency")]

    def __str__(self) -> str:
        return f"Net deposits of {self.operator} in {self.currency_id}"

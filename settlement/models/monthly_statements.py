from datetime import date, datetime
from decimal import Decimal
from functools import cached_property

import msgspec
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from common import formats
from common.phrases import Text, month
from settlement import phrases
from settlement.models.currencies import Currency
from settlement.models.operators import Operator


class Line(msgspec.Struct):
    """What was booked for one game in one currency. Amounts are in minor units."""

    game: str
    bets: int
    staked: int
    returned: int
    revenue: int


class Section(msgspec.Struct):
    """The part of a statement that is in one currency."""

    code: str
    decimals: int
    lines: list[Line]
    #: None if finance has entered none.
    rate: Decimal | None
    #: The revenue in the billing currency's minor units. None until there is a rate, if it needs one.
    converted: int | None = None

    @property
    def currency(self) -> Currency:
        return Currency(code=self.code, decimals=self.decimals)

    @property
    def revenue(self) -> int:
        return sum(line.revenue for line in self.lines)


class Figures(msgspec.Struct):
    """All that a statement says. In a draft, what cannot be worked out yet is None."""

    operator: str
    time_zone: str
    start: datetime
    end: datetime
    sections: list[Section]
    billing_code: str | None
    billing_decimals: int
    #: In percent.
    share: Decimal | None
    #: These two are in the billing currency's minor units.
    revenue: int | None
    amount_due: int | None

    @property
    def billing_currency(self) -> Currency | None:
        return Currency(code=self.billing_code, decimals=self.billing_decimals) if self.billing_code else None

    @property
    def amount_due_text(self) -> str:
        billing = self.billing_currency
        return billing.format(self.amount_due) if billing and self.amount_due is not None else ""


class MonthlyStatement(models.Model):
    """What an operator owes for a month. The database refuses to change or delete it.

    Only issued statements are stored. A draft is an instance that is not saved.
    """

    number = models.CharField(max_length=32, primary_key=True)
    operator = models.ForeignKey(Operator, models.PROTECT, related_name="monthly_statements", db_index=False)
    month = models.DateField(help_text="Its first day.")
    content = models.JSONField(help_text="Read it as `figures`.")
    issued_at = models.DateTimeField()

    class Meta:
        verbose_name = _("monthly statement")
        verbose_name_plural = _("monthly statements")
        constraints = [models.UniqueConstraint(fields=["operator", "month"], name="one_statement_per_month")]

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> Text:
        return phrases.STATEMENT(operator=self.figures.operator, month=month(self.month))

    @staticmethod
    def number_of(operator: Operator, month: date) -> str:
        """Return the statement's number, which its draft already has."""
        return f"S{month:%Y%m}-{operator.pk}"

    @cached_property
    def figures(self) -> Figures:
        return msgspec.convert(self.content, Figures)

    @property
    def is_draft(self) -> bool:
        return self.issued_at is None


class ExchangeRate(models.Model):
    """What one unit of a currency is worth in a billing currency, on one operator's statement."""

    operator = models.ForeignKey(Operator, models.PROTECT, related_name="exchange_rates", db_index=False)
    month = models.DateField(help_text="Its first day.")
    currency = models.ForeignKey(Currency, models.PROTECT, related_name="+", db_index=False)
    billing_currency = models.ForeignKey(Currency, models.PROTECT, related_name="+", db_index=False)
    # Text, because SQLite keeps only 15 digits of a decimal column.
    rate = models.CharField(max_length=32)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["operator", "month", "currency", "billing_currency"], name="one_rate_per_month"
            ),
            models.CheckConstraint(condition=~Q(currency=F("billing_currency")), name="rate_converts"),
        ]

    def __str__(self) -> str:
        return f"1 {self.currency_id} = {self.rate} {self.billing_currency_id}"

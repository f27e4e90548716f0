"""Form fields that several pages use."""

from decimal import Decimal
from typing import Any

from django import forms

from settlement import ledger
from settlement.models import Currency


class AmountField(forms.DecimalField):
    """An amount of money, typed in whole units and cleaned to minor units."""

    def __init__(self, currency: Currency, **options: Any) -> None:
        least, most = currency.to_major_units(1), currency.to_major_units(ledger.MAX_BALANCE)
        super().__init__(min_value=least, max_value=most, decimal_places=currency.decimals, **options)
        self.currency = currency

    def clean(self, value: Any) -> int | None:
        whole: Decimal | None = super().clean(value)
        return None if whole is None else int(whole.scaleb(self.currency.decimals))


class SecretTextarea(forms.Textarea):
    """Takes several lines and, like a password field, never shows a value."""

    def format_value(self, value: object) -> None:
        return None

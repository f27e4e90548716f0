"""Entering a statement's exchange rates, and noticing one that was mistyped."""

from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from common import formats
from cutcard.backoffice.kit.actions import ReasonForm
from settlement import monthly_statements, setting_values
from settlement.models import MonthlyStatement
from settlement.models.monthly_statements import Section

#: A rate that is this many times the one before it, or that much less, is pointed out.
UNUSUAL = Decimal("1.25")


class RateField(forms.DecimalField):
    # A browser's number box reads "1,085" by its own language, and a scroll of the wheel changes it.
    widget = forms.TextInput({"inputmode": "decimal", "autocomplete": "off"})
    default_error_messages = {
        "invalid": gettext_lazy("Write it in digits with a point and no commas, such as 1.085.")
    }

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, min_value=0, max_digits=28, decimal_places=16, **options)

    def clean(self, value: Any) -> Decimal | None:
        rate: Decimal | None = super().clean(value and setting_values.half_width(value))
        return None if rate is None else abs(rate).normalize()


class RatesForm(ReasonForm):
    def __init__(self, draft: MonthlyStatement, **options: Any) -> None:
        super().__init__(**options)
        billing = draft.figures.billing_code
        earlier = monthly_statements.earlier_rates(draft)
        self.codes = {}
        for section in to_convert(draft):
            # With both codes in the name, what was typed is not kept for another billing currency.
            name = f"{section.code}_{billing}"
            self.codes[name] = section.code
            hint = _("It converts %(amount)s of revenue.") % {
                "amount": section.currency.format(section.revenue)
            }
            if last := earlier.get(section.code):
                before = _("In %(month)s, %(rate)s.") % {"month": formats.month(last.month), "rate": last}
                hint = f"{hint} {before}"
            self.fields[name] = RateField(
                label=f"1 {section.code} = … {billing}",
                initial=None if section.rate is None else f"{section.rate:f}",
                help_text=hint,
            )
        self.order_fields(list(self.codes))

    def rates(self) -> dict[str, Decimal | None]:
        """Return what was sent, by currency. A currency that the page did not show yet is left out."""
        return {code: self.cleaned_data[name] for name, code in self.codes.items() if name in self.data}


def to_convert(statement: MonthlyStatement) -> list[Section]:
    billing = statement.figures.billing_code
    return [section for section in statement.figures.sections if billing and section.code != billing]


def warnings(draft: MonthlyStatement) -> list[str]:
    """Point out each rate that is far from the operator's last one."""
    earlier = monthly_statements.earlier_rates(draft)
    return [
        _("Check the rate for %(currency)s. It is %(rate)s, and in %(month)s it was %(earlier)s.")
        % {
            "currency": section.code,
            "rate": f"{section.rate:f}",
            "month": formats.month(last.month),
            "earlier": last.rate,
        }
        for section in to_convert(draft)
        if section.rate is not None
        and (last := earlier.get(section.code))
        and not Decimal(last.rate) / UNUSUAL <= section.rate <= Decimal(last.rate) * UNUSUAL
    ]

"""The fields that finance's reports and lists are narrowed by."""

from collections.abc import Mapping
from datetime import date, tzinfo
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cutcard.backoffice.kit.pages import operator_of
from settlement.models import Currency, Operator


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    input_formats = ("%Y-%m-%d",)
    default_validators = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2199, 12, 31))]


class BooksFilter(forms.Form):
    """Chooses an operator and a currency. The portal fixes the operator, and offers only its currencies."""

    operator = forms.ChoiceField(label=gettext_lazy("Operator"), required=False)
    currency = forms.ModelChoiceField(
        Currency.objects.order_by("pk"),
        label=gettext_lazy("Currency"),
        required=False,
        empty_label=gettext_lazy("All"),
    )

    def __init__(self, request: HttpRequest) -> None:
        self.asked: dict[str, Any] = {name: value for name, value in request.GET.dict().items() if value}
        super().__init__(self.asked)
        self.data = self.asked  # a subclass may still add its defaults
        fields: Mapping[str, Any] = self.fields
        if own := operator_of(request):
            self.operators = [own]
            self.chosen: Operator | None = own
            del self.fields["operator"]
            fields["currency"].queryset = currencies_of(own)
        else:
            self.operators = list(Operator.objects.order_by("name"))
            by_id = {str(each.pk): each for each in self.operators}
            self.chosen = by_id.get(self.asked.get("operator", ""))
            named = [(pk, _label(each)) for pk, each in by_id.items()]
            fields["operator"].choices = [("", _("All")), *named]

    @property
    def zone(self) -> tzinfo:
        return self.chosen.zone if self.chosen else timezone.get_current_timezone()

    @property
    def has_sandbox(self) -> bool:
        return any(each.sandbox for each in self.operators)

    def file_name(self, *parts: object) -> str:
        """Return a name for a download. It starts with the chosen operator's."""
        whose = self.chosen and slugify(self.chosen.name, allow_unicode=True)
        return "-".join(str(part) for part in (whose, *parts) if part)

    def clean(self) -> None:
        first, last = self.cleaned_data.get("first"), self.cleaned_data.get("last")
        if first and last and first > last:
            raise forms.ValidationError(_("The period ends before it begins."))


def currencies_of(operator: Operator) -> QuerySet[Currency]:
    return Currency.objects.filter(pk__in=operator.players.values("currency")).order_by("pk")


def _label(operator: Operator) -> str:
    return _("%(operator)s (sandbox)") % {"operator": operator} if operator.sandbox else str(operator)

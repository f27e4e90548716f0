from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin
from cutcard.backoffice.kit.pages import page
from settlement import operators
from settlement.models import Currency
from tables.staff_log import Act


class CurrencyForm(ReasonForm, forms.ModelForm[Currency]):
    class Meta:
        model = Currency
        fields = ("code", "decimals", "multiplier")
        help_texts = {
            "code": "Such as EUR. It cannot change.",
            "decimals": "2 if it has cents. They cannot change once the currency has players.",
        }

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.fields["code"].disabled = bool(self.instance.pk)
        self.initial["multiplier"] = self.instance.plain_multiplier


@admin.register(Currency)
class CurrencyAdmin(BackOfficeAdmin):
    row_route = "<slug:pk>"
    views = ("new",)
    row_views = ("edit",)

    def listing(self, request: HttpRequest) -> HttpResponse:
        return page(
            request,
            "backoffice/finance/currencies.html",
            title="Currencies",
            rows=Currency.objects.order_by("pk"),
        )

    def detail(self, request: HttpRequest, row: Currency) -> HttpResponse:
        return page(request, "backoffice/finance/currencies.html", title=str(row), original=row, rows=[row])

    def new(self, request: HttpRequest) -> HttpResponse:
        return _save(request, Currency(), permission="settlement.add_currency", title="Add a currency")

    def edit(self, request: HttpRequest, row: Currency) -> HttpResponse:
        return _save(
            request,
            row,
            permission="settlement.change_currency",
            title=f"Edit {row}",
            intro="A new multiplier changes this currency's limits at every table at once.",
        )


def _save(request: HttpRequest, currency: Currency, **details: Any) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        operators.save_currency(currency, act=act)
        return f"{currency} is saved."

    return action_page(
        request,
        form=partial(CurrencyForm, instance=currency),
        perform=perform,
        back=reverse("admin:settlement_currency_changelist"),
        button="Save",
        **details,
    )

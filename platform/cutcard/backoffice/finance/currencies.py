from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext, pgettext_lazy

from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.lists import column, strong, with_note
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, Button, url_of
from settlement import operators, playable_stakes
from settlement.models import Currency
from tables.staff_log import Act


class CurrencyForm(ReasonForm, forms.ModelForm[Currency]):
    class Meta:
        model = Currency
        fields = ("code", "decimals", "multiplier")
        help_texts = {
            "code": gettext_lazy("Such as EUR. It cannot change."),
            "decimals": gettext_lazy(
                "2 if it has cents. They cannot change once anything is stored in this currency."
            ),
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
    edit_views = ("new", "edit")

    title = gettext_lazy("Currencies")
    lede = gettext_lazy(
        "Limits, guardrails and the approval threshold are stated in base units. Each currency scales "
        "them by its multiplier."
    )
    button = Button(
        gettext_lazy("Add a currency"), "admin:settlement_currency_new", "settlement.add_currency"
    )
    ordering = ("code",)
    search_fields = ("code",)
    search_help_text = pgettext_lazy("currency", "Code")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        in_use = playable_stakes.terms_in_use()
        columns = [
            column(
                pgettext("currency", "Code"),
                lambda row: with_note(strong(row), playable_stakes.why_unplayable(row, in_use)),
                "code",
                style="wide",
            ),
            column(_("Decimals"), lambda row: row.decimals, "decimals", style="number"),
            column(
                _("One base unit is"),
                lambda row: f"{row.plain_multiplier} {row}",
                "multiplier",
                style="number",
            ),
        ]
        edit = column(
            "", lambda row: format_html('<a href="{}">{}</a>', url_of(row, "edit"), _("Edit")), style="number"
        )
        return [*columns, edit] if request.user.has_perm("settlement.change_currency") else columns

    def detail(self, request: HttpRequest, row: Currency) -> HttpResponse:
        """Show the list, with only this currency in it."""
        return self.listing(request)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Currency]:
        in_the_url = request.resolver_match.kwargs if request.resolver_match else {}
        return Currency.objects.filter(pk=in_the_url["pk"]) if "pk" in in_the_url else Currency.objects.all()

    def new(self, request: HttpRequest) -> HttpResponse:
        return _save(request, Currency(), permission="settlement.add_currency", title=_("Add a currency"))

    def edit(self, request: HttpRequest, row: Currency) -> HttpResponse:
        return _save(
            request,
            row,
            permission="settlement.change_currency",
            title=_("Edit %(name)s") % {"name": row},
            intro=_("A new multiplier changes this currency's limits at every table at once."),
        )


def _save(request: HttpRequest, currency: Currency, **details: Any) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        operators.save_currency(currency, act=act)
        return _("%(name)s is saved.") % {"name": currency}

    return action_page(
        request,
        form=partial(CurrencyForm, instance=currency),
        perform=perform,
        back=reverse("admin:settlement_currency_changelist"),
        button=_("Save"),
        **details,
    )

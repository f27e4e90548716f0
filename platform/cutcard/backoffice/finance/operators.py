"""Operators, with their keys and their origins."""

import re
from copy import copy
from datetime import timedelta
from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.lists import column
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, Button, Empty, url_of
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.paging import newest_first
from cutcard.backoffice.kit.templatetags.backoffice import NOTHING, badge, link_for
from settlement import operators, players, search
from settlement.models import Operator, OperatorKey
from tables.staff_log import Act

CHANGE = "settlement.change_operator"
MAX_ORIGINS = 50
ORIGIN = re.compile(r"https?://([a-z0-9-]+(\.[a-z0-9-]+)*|\[[0-9a-f:]+\])(:[0-9]{1,5})?")
DEFAULT_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")


class OperatorForm(ReasonForm):
    name = forms.CharField(max_length=128)
    origins = forms.CharField(
        label="Browser origins",
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 3, "placeholder": "https://casino.example"}),
        help_text="Where its pages call the API from, one to a line.",
    )

    def __init__(self, operator: Operator, **options: Any) -> None:
        super().__init__(initial={"name": operator.name, "origins": "\n".join(operator.origins)}, **options)
        self.operator = operator

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        renamed = copy(self.operator)
        renamed.name = name
        try:
            renamed.clean()
        except forms.ValidationError as taken:
            raise forms.ValidationError(taken.messages) from None
        return name

    def clean_origins(self) -> list[str]:
        """Return the origins in the form that a browser sends."""
        typed = self.cleaned_data["origins"].lower().replace(",", " ").split()
        origins = list(dict.fromkeys(DEFAULT_PORT.sub(r"\1\2", each.removesuffix("/")) for each in typed))
        if wrong := next((each for each in origins if not ORIGIN.fullmatch(each)), None):
            raise forms.ValidationError(
                f"{wrong} is no origin. Write one as https://host or https://host:port."
            )
        if len(origins) > MAX_ORIGINS:
            raise forms.ValidationError(f"An operator can have {MAX_ORIGINS} origins.")
        return origins


class RotationForm(ReasonForm):
    hours = forms.IntegerField(
        label="Overlap in hours",
        min_value=0,
        max_value=30 * 24,
        initial=24,
        help_text="The older keys work for this long. With 0 they end at once.",
    )


@admin.register(Operator)
class OperatorAdmin(BackOfficeAdmin):
    views = ("new",)
    row_views = ("edit", "issue", "rotate", "revoke")
    edit_views = ("new", "edit", "issue", "rotate")

    title = "Operators"
    lede = "The sites that bring players. Each calls the API with a key of its own."
    button = Button("Add an operator", "admin:settlement_operator_new", "settlement.add_operator")
    empty = Empty(
        "storefront", "No operators yet", "An operator registers players, and pays money into their wallets."
    )
    ordering = ("name",)
    search_fields = ("name", "origins")
    search_help_text = "Name or origin"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Operator]:
        live = Q(keys__ends_at=None) | Q(keys__ends_at__gt=timezone.now())
        return Operator.objects.annotate(live_keys=Count("keys", filter=live))

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [
            column("Operator", partial(link_for, request), "name", style="wide"),
            column("Keys", _keys, "live_keys"),
            column("Browser origins", lambda row: ", ".join(row.origins) or NOTHING, style="wide"),
        ]

    def detail(self, request: HttpRequest, row: Operator) -> HttpResponse:
        return page(
            request,
            "backoffice/finance/operator.html",
            title=str(row),
            original=row,
            page=newest_first(request, row.keys.all()),
            any_origin=settings.CORS_ALLOW_ALL_ORIGINS,
            now=timezone.now(),
        )

    def new(self, request: HttpRequest) -> HttpResponse:
        def perform(act: Act, data: dict[str, Any]) -> HttpResponse:
            operator = Operator(name=data["name"], origins=data["origins"])
            return _show_key(request, operator, players.add_operator(operator, act=act))

        return action_page(
            request,
            permission="settlement.add_operator",
            title="Add an operator",
            intro="A site that brings players. Its first key is shown on the next page.",
            form=partial(OperatorForm, Operator()),
            perform=perform,
            back=reverse("admin:settlement_operator_changelist"),
            button="Add operator",
        )

    def edit(self, request: HttpRequest, row: Operator) -> HttpResponse:
        def perform(act: Act, data: dict[str, Any]) -> str:
            operators.edit_operator(row, name=data["name"], origins=data["origins"], act=act)
            return f"{row} is saved."

        return _change(
            request, row, title=f"Edit {row}", form=partial(OperatorForm, row), perform=perform, button="Save"
        )

    def issue(self, request: HttpRequest, row: Operator) -> HttpResponse:
        return _change(
            request,
            row,
            title=f"Issue another key to {row}",
            intro="Its other keys go on working.",
            depends_on=_live_keys(row),
            perform=lambda act, data: _show_key(request, row, operators.issue_key(row, act=act)),
            button="Issue key",
        )

    def rotate(self, request: HttpRequest, row: Operator) -> HttpResponse:
        def perform(act: Act, data: dict[str, Any]) -> HttpResponse:
            key = operators.issue_key(row, act=act, overlap=timedelta(hours=data["hours"]))
            return _show_key(request, row, key)

        return _change(
            request,
            row,
            title=f"Rotate the keys of {row}",
            intro="You get a new key, and every older one ends after the overlap.",
            form=RotationForm,
            depends_on=_live_keys(row),
            perform=perform,
            button="Rotate",
        )

    def revoke(self, request: HttpRequest, row: Operator) -> HttpResponse:
        key = get_object_or_404(row.keys, pk=search.as_id(request.GET.get("key", "")))

        def perform(act: Act, data: dict[str, Any]) -> str:
            operators.revoke_key(key, act=act)
            return f"The key {key} is revoked."

        return _change(
            request,
            row,
            title=f"Revoke the key {key}",
            intro="Every call that carries it is refused from now on.",
            perform=perform,
            button="Revoke",
            danger=True,
        )


def _keys(operator: Any) -> str:
    return f"{operator.live_keys} live" if operator.live_keys else badge("no live key", "warn")


def _live_keys(operator: Operator) -> dict[str, str]:
    return {"Live keys": OperatorKey.hints(timezone.now(), operator=operator)}


def _change(request: HttpRequest, operator: Operator, **details: Any) -> HttpResponse:
    return action_page(request, permission=CHANGE, original=operator, back=url_of(operator), **details)


def _show_key(request: HttpRequest, operator: Operator, key: str) -> HttpResponse:
    return page(
        request,
        "backoffice/kit/secret.html",
        title=f"A new key for {operator}",
        original=operator,
        secret=key,
        usage="The operator's servers send it as: Authorization: Bearer <key>",
        back=url_of(operator),
    )

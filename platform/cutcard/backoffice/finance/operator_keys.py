"""The pages that issue, rotate and revoke an operator's keys."""

from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone

from cutcard.backoffice.finance.operator_settings import change_page
from cutcard.backoffice.kit.actions import ReasonForm
from cutcard.backoffice.kit.model_admin import url_of
from cutcard.backoffice.kit.pages import page
from settlement import operators, search
from settlement.models import Operator, OperatorKey
from tables.staff_log import Act


class RotationForm(ReasonForm):
    hours = forms.IntegerField(
        label="Overlap in hours",
        min_value=0,
        max_value=30 * 24,
        initial=24,
        help_text="The older keys work for this long. With 0 they end at once.",
    )


def issue(request: HttpRequest, operator: Operator) -> HttpResponse:
    return change_page(
        request,
        operator,
        title=f"Issue another key to {operator}",
        intro="Its other keys go on working.",
        depends_on=_live_keys(operator),
        perform=lambda act, data: show_key(request, operator, operators.issue_key(operator, act=act)),
        button="Issue key",
    )


def rotate(request: HttpRequest, operator: Operator) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> HttpResponse:
        key = operators.issue_key(operator, act=act, overlap=timedelta(hours=data["hours"]))
        return show_key(request, operator, key)

    return change_page(
        request,
        operator,
        title=f"Rotate the keys of {operator}",
        intro="You get a new key, and every older one ends after the overlap.",
        form=RotationForm,
        depends_on=_live_keys(operator),
        perform=perform,
        button="Rotate",
    )


def revoke(request: HttpRequest, operator: Operator) -> HttpResponse:
    key = get_object_or_404(operator.keys, pk=search.as_id(request.GET.get("key", "")))

    def perform(act: Act, data: dict[str, Any]) -> str:
        operators.revoke_key(key, act=act)
        return f"The key {key} is revoked."

    return change_page(
        request,
        operator,
        title=f"Revoke the key {key}",
        intro="Every call that carries it is refused from now on.",
        perform=perform,
        button="Revoke",
        danger=True,
    )


def show_key(request: HttpRequest, operator: Operator, key: str) -> HttpResponse:
    return page(
        request,
        "backoffice/kit/secret.html",
        title=f"A new key for {operator}",
        original=operator,
        secret=key,
        usage="The operator's servers send it as: Authorization: Bearer <key>",
        back=url_of(operator),
    )


def _live_keys(operator: Operator) -> dict[str, str]:
    return {"Live keys": OperatorKey.hints(timezone.now(), operator=operator)}

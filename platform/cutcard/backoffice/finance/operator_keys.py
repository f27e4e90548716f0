"""The pages that issue, rotate and revoke an operator's keys."""

from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cutcard.backoffice.finance.operator_settings import change_page
from cutcard.backoffice.kit.actions import ReasonForm
from cutcard.backoffice.kit.model_admin import url_of
from cutcard.backoffice.kit.pages import page
from settlement import operators, search
from settlement.models import Operator, OperatorKey
from tables.staff_log import Act


class RotationForm(ReasonForm):
    hours = forms.IntegerField(
        label=gettext_lazy("Overlap in hours"),
        min_value=0,
        max_value=30 * 24,
        initial=24,
        help_text=gettext_lazy("The older keys work for this long. With 0 they end at once."),
    )


def issue(request: HttpRequest, operator: Operator) -> HttpResponse:
    return change_page(
        request,
        operator,
        title=_("Issue another key to %(operator)s") % {"operator": operator},
        intro=_("Its other keys go on working."),
        depends_on=_live_keys(operator),
        perform=lambda act, data: show_key(request, operator, operators.issue_key(operator, act=act)),
        button=_("Issue key"),
    )


def rotate(request: HttpRequest, operator: Operator) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> HttpResponse:
        key = operators.issue_key(operator, act=act, overlap=timedelta(hours=data["hours"]))
        return show_key(request, operator, key)

    return change_page(
        request,
        operator,
        title=_("Rotate the keys of %(operator)s") % {"operator": operator},
        intro=_("You get a new key, and every older one ends after the overlap."),
        form=RotationForm,
        depends_on=_live_keys(operator),
        perform=perform,
        button=_("Rotate"),
    )


def revoke(request: HttpRequest, operator: Operator) -> HttpResponse:
    key = get_object_or_404(operator.keys, pk=search.as_id(request.GET.get("key", "")))

    def perform(act: Act, data: dict[str, Any]) -> str:
        operators.revoke_key(key, act=act)
        return _("The key %(key)s is revoked.") % {"key": key}

    return change_page(
        request,
        operator,
        title=_("Revoke the key %(key)s") % {"key": key},
        intro=_("Every call that carries it is refused from now on."),
        perform=perform,
        button=_("Revoke"),
        danger=True,
    )


def show_key(request: HttpRequest, operator: Operator, key: str) -> HttpResponse:
    return page(
        request,
        "backoffice/kit/secret.html",
        title=_("A new key for %(operator)s") % {"operator": operator},
        original=operator,
        secret=key,
        usage=format_html(
            _("The operator's servers send it as: <code>{header}</code>"),
            header="Authorization: Bearer <key>",
        ),
        back=url_of(operator),
    )


def _live_keys(operator: Operator) -> dict[str, str]:
    return {_("Live keys"): OperatorKey.hints(timezone.now(), operator=operator)}

"""The pages that add, change and delete an operator's limit sets."""

from functools import partial
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from cutcard.backoffice.finance.operator_settings import change_page
from cutcard.backoffice.kit import submissions
from cutcard.backoffice.kit.actions import ReasonForm
from cutcard.backoffice.kit.model_admin import url_of
from cutcard.backoffice.kit.pages import require
from settlement import limit_sets, search
from settlement.models import Currency, LimitSet, Operator
from settlement.table_limits import MOST_CHIPS
from tables.staff_log import Act

CHANGE, DELETE = "settlement.change_limitset", "settlement.delete_limitset"
NARROWS = "A set narrows each spot's own limits, and never widens them. It takes effect at once."


class Row(NamedTuple):
    limit_set: LimitSet
    chips: object
    tables_without_a_spot: list[str]


class LimitSetForm(ReasonForm):
    """Takes its values as text, which `limit_sets` judges as it does the command's."""

    currency = forms.ModelChoiceField(Currency.objects.order_by("code"))
    name = forms.CharField(
        max_length=64, help_text="The operator sends it, as limit_set, to give a player this set."
    )
    min = forms.CharField(
        label="Least stake", max_length=32, help_text="As on a price tag, such as 10 or 0.50."
    )
    max = forms.CharField(label="Most stake", max_length=32, help_text="A player's total on one spot.")
    chips = forms.CharField(
        required=False,
        max_length=200,
        help_text=f"Up to {MOST_CHIPS}, such as 10, 50, 100. Leave it empty for round numbers.",
    )
    default = forms.BooleanField(
        label="The default for its currency",
        required=False,
        help_text="For every player who was given no set. It takes the place of the default before it.",
    )

    def __init__(self, limit_set: LimitSet | None, **options: Any) -> None:
        super().__init__(initial=dict(limit_sets.as_typed(limit_set)) if limit_set else {}, **options)
        if limit_set:
            del self.fields["currency"]
            self.fields["name"].help_text += " If you change it, tell the operator."


def rows(operator: Operator) -> list[Row]:
    sets = operator.limit_sets.select_related("currency").order_by("currency", "-is_default", "min", "pk")
    shut = limit_sets.tables_without_a_spot(operator, sets)
    return [Row(each, limit_sets.as_typed(each)["chips"], shut[each]) for each in sets]


def add(request: HttpRequest, operator: Operator) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        added = limit_sets.add(operator, data["currency"], _typed(data), act=act)
        return f"The limit set {added} is added."

    return change_page(
        request,
        operator,
        permission="settlement.add_limitset",
        title=f"Add a limit set for {operator}",
        intro=NARROWS,
        form=partial(LimitSetForm, None),
        depends_on=_defaults(operator),
        perform=perform,
        button="Add limit set",
    )


def edit(request: HttpRequest, operator: Operator) -> HttpResponse:
    require(request, CHANGE)
    if not (limit_set := _chosen(request, operator)):
        return _gone(request, operator)

    def perform(act: Act, data: dict[str, Any]) -> str:
        limit_sets.change(limit_set, _typed(data), act=act)
        return f"The limit set {limit_set} is saved."

    return change_page(
        request,
        operator,
        permission=CHANGE,
        title=f"Edit the limit set {limit_set}",
        intro=NARROWS,
        form=partial(LimitSetForm, limit_set),
        depends_on=_defaults(operator),
        perform=perform,
        button="Save",
    )


def make_default(request: HttpRequest, operator: Operator) -> HttpResponse:
    require(request, CHANGE)
    if not (limit_set := _chosen(request, operator)):
        return _gone(request, operator)

    def perform(act: Act, _: dict[str, Any]) -> str:
        limit_sets.change(limit_set, {"default": True}, act=act)
        return f"The limit set {limit_set} is the default."

    facts = _facts(limit_set) | _defaults(operator)
    return change_page(
        request,
        operator,
        permission=CHANGE,
        title=f"Make {limit_set} the default",
        intro=f"It applies at once to every player in {limit_set.currency} who was given no set.",
        facts=facts,
        depends_on=facts,
        perform=perform,
        button="Make default",
    )


def delete(request: HttpRequest, operator: Operator) -> HttpResponse:
    require(request, DELETE)
    if not (limit_set := _chosen(request, operator)):
        return _gone(request, operator)
    if request.method != "POST" and (why := limit_sets.why_kept(limit_set)):
        messages.error(request, why)
        return HttpResponseRedirect(url_of(operator))

    def perform(act: Act, _: dict[str, Any]) -> str:
        limit_sets.delete(limit_set, act=act)
        return f"The limit set {limit_set} is deleted."

    intro = "The operator can no longer give it to a player."
    if limit_set.is_default:
        intro += f" Players in {limit_set.currency} with no set go back to each table's own limits at once."
    facts = _facts(limit_set) | _defaults(operator)
    return change_page(
        request,
        operator,
        permission=DELETE,
        title=f"Delete the limit set {limit_set}",
        intro=intro,
        facts=facts,
        depends_on=facts,
        perform=perform,
        button="Delete",
        danger=True,
    )


def _chosen(request: HttpRequest, operator: Operator) -> LimitSet | None:
    return operator.limit_sets.filter(pk=search.as_id(request.GET.get("set", "")) or 0).first()


def _gone(request: HttpRequest, operator: Operator) -> HttpResponse:
    if repeat := submissions.answer_if_repeated(request):
        return repeat
    messages.error(request, f"{operator} has no such limit set. It may have been deleted.")
    return HttpResponseRedirect(url_of(operator))


def _typed(data: dict[str, Any]) -> dict[str, Any]:
    return {name: data[name] for name in limit_sets.FIELDS}


def _facts(limit_set: LimitSet) -> dict[str, str]:
    amount = limit_set.currency.format
    return {"Stakes": f"{amount(limit_set.min)} to {amount(limit_set.max)}"}


def _defaults(operator: Operator) -> dict[str, str]:
    defaults = operator.limit_sets.filter(is_default=True).order_by("currency")
    return {"Default sets": ", ".join(map(str, defaults)) or "None"}

"""The pages that add, change and delete an operator's limit sets."""

from functools import partial
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from common import formats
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
NARROWS = gettext_lazy(
    "A set narrows each spot's own limits, and never widens them. It takes effect at once."
)


class Row(NamedTuple):
    limit_set: LimitSet
    chips: object
    tables_without_a_spot: list[str]


class LimitSetForm(ReasonForm):
    """Takes its values as text, which `limit_sets` judges as it does the command's."""

    currency = forms.ModelChoiceField(Currency.objects.order_by("code"), label=gettext_lazy("Currency"))
    name = forms.CharField(label=gettext_lazy("Name"), max_length=64)
    min = forms.CharField(
        label=gettext_lazy("Least stake"),
        max_length=32,
        help_text=gettext_lazy("As on a price tag, such as 10 or 0.50."),
    )
    max = forms.CharField(
        label=gettext_lazy("Most stake"),
        max_length=32,
        help_text=gettext_lazy("A player's total on one spot."),
    )
    chips = forms.CharField(
        label=gettext_lazy("Chips"),
        required=False,
        max_length=200,
        help_text=format_lazy(
            gettext_lazy("Up to {most}, such as 10, 50, 100. Leave it empty for round numbers."),
            most=MOST_CHIPS,
        ),
    )
    default = forms.BooleanField(
        label=gettext_lazy("The default for its currency"),
        required=False,
        help_text=gettext_lazy(
            "For every player who was given no set. It takes the place of the default before it."
        ),
    )

    def __init__(self, limit_set: LimitSet | None, **options: Any) -> None:
        super().__init__(initial=dict(limit_sets.as_typed(limit_set)) if limit_set else {}, **options)
        use = _("The operator sends it, as <code>limit_set</code>, to give a player this set.")
        warning = _("If you change it, tell the operator.") if limit_set else ""
        self.fields["name"].help_text = format_html("{} {}", mark_safe(use), warning)
        if limit_set:
            del self.fields["currency"]


def rows(operator: Operator) -> list[Row]:
    sets = operator.limit_sets.select_related("currency").order_by("currency", "-is_default", "min", "pk")
    shut = limit_sets.tables_without_a_spot(operator, sets)
    return [Row(each, limit_sets.as_typed(each)["chips"], shut[each]) for each in sets]


def add(request: HttpRequest, operator: Operator) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        added = limit_sets.add(operator, data["currency"], _typed(data), act=act)
        return _("The limit set %(name)s is added.") % {"name": added}

    return change_page(
        request,
        operator,
        permission="settlement.add_limitset",
        title=_("Add a limit set for %(operator)s") % {"operator": operator},
        intro=NARROWS,
        form=partial(LimitSetForm, None),
        depends_on=_defaults(operator),
        perform=perform,
        button=_("Add limit set"),
    )


def edit(request: HttpRequest, operator: Operator) -> HttpResponse:
    require(request, CHANGE)
    if not (limit_set := _chosen(request, operator)):
        return _gone(request, operator)

    def perform(act: Act, data: dict[str, Any]) -> str:
        limit_sets.change(limit_set, _typed(data), act=act)
        return _("The limit set %(name)s is saved.") % {"name": limit_set}

    return change_page(
        request,
        operator,
        permission=CHANGE,
        title=_("Edit the limit set %(name)s") % {"name": limit_set},
        intro=NARROWS,
        form=partial(LimitSetForm, limit_set),
        depends_on=_defaults(operator),
        perform=perform,
        button=_("Save"),
    )


def make_default(request: HttpRequest, operator: Operator) -> HttpResponse:
    require(request, CHANGE)
    if not (limit_set := _chosen(request, operator)):
        return _gone(request, operator)

    def perform(act: Act, data: dict[str, Any]) -> str:
        limit_sets.change(limit_set, {"default": True}, act=act)
        return _("The limit set %(name)s is the default.") % {"name": limit_set}

    facts = _facts(limit_set) | _defaults(operator)
    return change_page(
        request,
        operator,
        permission=CHANGE,
        title=_("Make %(name)s the default") % {"name": limit_set},
        intro=_("It applies at once to every player in %(currency)s who was given no set.")
        % {"currency": limit_set.currency},
        facts=facts,
        depends_on=facts,
        perform=perform,
        button=_("Make default"),
    )


def delete(request: HttpRequest, operator: Operator) -> HttpResponse:
    require(request, DELETE)
    if not (limit_set := _chosen(request, operator)):
        return _gone(request, operator)
    if request.method != "POST" and (why := limit_sets.why_kept(limit_set)):
        messages.error(request, why)
        return HttpResponseRedirect(url_of(operator))

    def perform(act: Act, data: dict[str, Any]) -> str:
        limit_sets.delete(limit_set, act=act)
        return _("The limit set %(name)s is deleted.") % {"name": limit_set}

    intro = _("The operator can no longer give it to a player.")
    if limit_set.is_default:
        effect = _("Players in %(currency)s with no set go back to each table's own limits at once.") % {
            "currency": limit_set.currency
        }
        intro = f"{intro} {effect}"
    facts = _facts(limit_set) | _defaults(operator)
    return change_page(
        request,
        operator,
        permission=DELETE,
        title=_("Delete the limit set %(name)s") % {"name": limit_set},
        intro=intro,
        facts=facts,
        depends_on=facts,
        perform=perform,
        button=_("Delete"),
        danger=True,
    )


def _chosen(request: HttpRequest, operator: Operator) -> LimitSet | None:
    return operator.limit_sets.filter(pk=search.as_id(request.GET.get("set", "")) or 0).first()


def _gone(request: HttpRequest, operator: Operator) -> HttpResponse:
    if repeat := submissions.answer_if_repeated(request):
        return repeat
    messages.error(
        request, _("%(operator)s has no such limit set. It may have been deleted.") % {"operator": operator}
    )
    return HttpResponseRedirect(url_of(operator))


def _typed(data: dict[str, Any]) -> dict[str, Any]:
    return {name: data[name] for name in limit_sets.FIELDS}


def _facts(limit_set: LimitSet) -> dict[str, str]:
    amount = limit_set.currency.format
    return {
        pgettext("limits", "Stakes"): _("%(least)s to %(most)s")
        % {"least": amount(limit_set.min), "most": amount(limit_set.max)}
    }


def _defaults(operator: Operator) -> dict[str, str]:
    defaults = operator.limit_sets.filter(is_default=True).order_by("currency")
    return {_("Default sets"): formats.listed(defaults) or _("None")}

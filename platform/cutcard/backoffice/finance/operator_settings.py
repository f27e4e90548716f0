"""The pages that change an operator's name, settings, tables and status."""

import math
from collections.abc import Iterator
from copy import copy
from decimal import Decimal
from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from common import formats
from common.errors import Refusal
from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.model_admin import url_of
from rounds.games import GAMES
from settlement import credit, operator_settings, operators, setting_values
from settlement.models import Currency, Operator
from tables.models import StaffAction, Table
from tables.staff_log import Act, logged_about

CHANGE = "settlement.change_operator"


class OperatorForm(ReasonForm):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=128)
    origins = forms.CharField(
        label=gettext_lazy("Browser origins"),
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 3, "placeholder": "https://casino.example", "translate": "no"}),
        help_text=gettext_lazy("Where its pages frame the table page or call the API from, one to a line."),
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
        return setting_values.origins(setting_values.tidy(self.cleaned_data["origins"]))


def _time_zones() -> list[tuple[str, str]]:
    zones = [(zone, zone) for zone in setting_values.time_zones()]
    return [("", _("The business's (%(zone)s)") % {"zone": settings.TIME_ZONE}), *zones]


class SettingsForm(ReasonForm):
    """Takes its values as text, which `operator_settings.configure` judges as it does the command's."""

    time_zone = forms.ChoiceField(
        label=gettext_lazy("Time zone"),
        choices=_time_zones,
        widget=forms.Select({"translate": "no"}),
        required=False,
        help_text=gettext_lazy(
            "Its days and months begin in this zone. A new zone moves the bounds of past days too, and so "
            "their totals. A statement that has been issued never changes."
        ),
    )
    sandbox = forms.BooleanField(
        label=gettext_lazy("Sandbox, for testing"),
        required=False,
        help_text=gettext_lazy(
            "Keeps all of its figures, past ones too, out of your revenue and statements."
        ),
    )
    credit_limit = forms.CharField(
        label=gettext_lazy("Credit limit, in base units"), required=False, max_length=32
    )
    revenue_share = forms.CharField(
        label=gettext_lazy("Revenue share, in percent"),
        required=False,
        max_length=32,
        help_text=gettext_lazy("Your part of its revenue, such as 12.5. Leave it empty for none."),
    )
    billing_currency = forms.ModelChoiceField(
        Currency.objects.order_by("code"),
        label=gettext_lazy("Billing currency"),
        required=False,
        empty_label=gettext_lazy("None"),
        help_text=gettext_lazy("Its statements are due in this currency. A share needs one."),
    )
    reality_check_minutes = forms.CharField(
        label=gettext_lazy("Reality check, in minutes"),
        required=False,
        max_length=32,
        help_text=gettext_lazy(
            "How often its players must acknowledge their time and result before they bet again, unless a "
            "launch gives another interval. Leave it empty for none."
        ),
    )

    def __init__(self, operator: Operator, **options: Any) -> None:
        initial = {
            "time_zone": operator.time_zone,
            "sandbox": operator.sandbox,
            "credit_limit": setting_values.plain(operator.credit_limit),
            "revenue_share": setting_values.plain(operator.revenue_share),
            "billing_currency": operator.billing_currency_id,
            "reality_check_minutes": setting_values.plain(operator.reality_check_minutes),
        }
        super().__init__(initial=initial, **options)
        self.fields["credit_limit"].help_text = (
            _("It limits deposits, and so has no effect on this operator, whose wallet is seamless.")
            if operator.is_seamless
            else _(
                "The most that its deposits may exceed its withdrawals. Leave it empty for no limit. In "
                "use now: %(amount)s."
            )
            % {"amount": formats.number(credit_in_use(operator))}
        )


class TablesForm(ReasonForm):
    """Has a field for each table, so that a stale tab can be brought up to date one table at a time."""

    all_tables = forms.BooleanField(
        label=gettext_lazy("Every table that is not private"),
        required=False,
        help_text=gettext_lazy("Tables that are added later too. It also has those that you tick below."),
    )

    def __init__(self, operator: Operator, **options: Any) -> None:
        super().__init__(initial={"all_tables": operator.all_tables}, **options)
        tables = Table.objects.filter(game__in=GAMES).select_related("source_table__stream")
        self.tables = {f"table_{table.pk}": table for table in tables.order_by("-private", "code")}
        listed = set(operator.tables)
        for name, table in self.tables.items():
            self.fields[name] = forms.BooleanField(
                label=_("Table %(table)s") % {"table": table}, required=False, initial=table.code in listed
            )

    def rows(self) -> Iterator[tuple[Table, forms.BoundField]]:
        return ((table, self[name]) for name, table in self.tables.items())

    def clean(self) -> dict[str, Any]:
        ticked = [table.code for name, table in self.tables.items() if self.cleaned_data[name]]
        return self.cleaned_data | {"tables": sorted(ticked)}


def edit(request: HttpRequest, operator: Operator) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        operators.edit_operator(operator, name=data["name"], origins=data["origins"], act=act)
        return _("%(name)s is saved.") % {"name": operator}

    form = partial(OperatorForm, operator)
    return change_page(
        request,
        operator,
        title=_("Edit %(name)s") % {"name": operator},
        form=form,
        perform=perform,
        button=_("Save"),
    )


def edit_settings(request: HttpRequest, operator: Operator) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        changes = {name: value for name, value in data.items() if name != "reason"}
        operator_settings.configure(operator, changes, act=act)
        return _("The settings of %(operator)s are saved.") % {"operator": operator}

    return change_page(
        request,
        operator,
        title=_("Settings of %(operator)s") % {"operator": operator},
        intro=_("They take effect at once."),
        form=partial(SettingsForm, operator),
        perform=perform,
        button=_("Save"),
    )


def edit_tables(request: HttpRequest, operator: Operator) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        operators.change(operator, {name: data[name] for name in ("all_tables", "tables")}, act=act)
        return _("The tables of %(operator)s are saved.") % {"operator": operator}

    return change_page(
        request,
        operator,
        title=_("Tables of %(operator)s") % {"operator": operator},
        intro=_(
            "A table that you take away leaves its players' lobby at once. Their open bets still settle."
        ),
        template="backoffice/finance/operator_tables.html",
        form=partial(TablesForm, operator),
        perform=perform,
        button=_("Save"),
    )


def suspend(request: HttpRequest, operator: Operator) -> HttpResponse:
    return _status_page(
        request,
        operator,
        Operator.Status.SUSPENDED,
        title=_("Suspend %(operator)s") % {"operator": operator},
        intro=_(
            "New bets, player tokens and deposits are refused at once. Open bets still settle, and the "
            "operator can still read its books and withdraw. A seamless wallet still gets its credits."
        ),
        button=pgettext("operator", "Suspend"),
        danger=True,
    )


def reactivate(request: HttpRequest, operator: Operator) -> HttpResponse:
    return _status_page(
        request,
        operator,
        Operator.Status.ACTIVE,
        title=_("Reactivate %(operator)s") % {"operator": operator},
        intro=_("Bets, player tokens and deposits are accepted again at once."),
        button=pgettext("operator", "Reactivate"),
    )


def suspension_of(operator: Operator) -> StaffAction | None:
    """Return the staff log's entry for the suspension that is in force."""
    if operator.status != Operator.Status.SUSPENDED:
        return None
    return logged_about(operator).filter(after__status=operator.status).first()


def credit_in_use(operator: Operator) -> Decimal:
    """Return the credit in use, in base units, rounded up so that what seems to be left really is."""
    return Decimal(math.ceil(credit.used(operator) * 100)).scaleb(-2)


def change_page(request: HttpRequest, operator: Operator, **details: Any) -> HttpResponse:
    """Show an `action_page` that leads back to the operator."""
    details.setdefault("permission", CHANGE)
    return action_page(request, original=operator, back=url_of(operator), **details)


def _status_page(request: HttpRequest, operator: Operator, status: str, **details: Any) -> HttpResponse:
    if status == Operator.Status.SUSPENDED:
        done, no_change = _("%(operator)s is suspended."), _("%(operator)s is suspended already.")
    else:
        done, no_change = _("%(operator)s is active."), _("%(operator)s is active already.")

    def perform(act: Act, data: dict[str, Any]) -> str:
        if operator.status == status:
            raise Refusal("NO_CHANGE", no_change % {"operator": operator})
        operator_settings.configure(operator, {"status": status}, act=act)
        return done % {"operator": operator}

    # The reason is there so that an old tab cannot lift a later suspension.
    standing = operator.get_status_display()
    if entry := suspension_of(operator):
        since = formats.recent_time(entry.at)
        standing = _("Suspended since %(time)s: %(reason)s") % {
            "time": since,
            "reason": entry.get_reason_display(),
        }
    facts = {_("Status"): standing}
    return change_page(request, operator, facts=facts, depends_on=facts, perform=perform, **details)

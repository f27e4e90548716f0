"""Monthly statements: the list, a statement, and finance's two actions. The portal shows the first two."""

from datetime import date
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from common.errors import Refusal
from cutcard.backoffice.finance.monthly_statements import export, rates
from cutcard.backoffice.kit import submissions
from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, history_of, url_of
from cutcard.backoffice.kit.pages import operator_of, page, require
from settlement import monthly_statements
from settlement.models import MonthlyStatement, Operator, Tally
from tables.staff_log import Act

SET_RATES = "settlement.change_exchangerate"
ISSUE = "settlement.add_monthlystatement"
TEMPLATES = "backoffice/finance/monthly_statements"
FIRST_MONTH, LAST_MONTH = date(2000, 1, 1), date(2199, 12, 1)


class Filters(forms.Form):
    month = forms.DateField(
        label=gettext_lazy("Month"),
        required=False,
        input_formats=["%Y-%m"],
        validators=[MinValueValidator(FIRST_MONTH), MaxValueValidator(LAST_MONTH)],
        error_messages={"invalid": gettext_lazy("Write a month as its year and number, such as 2030-01.")},
    )
    operator = forms.ModelChoiceField(
        Operator.objects.order_by("name"),
        label=gettext_lazy("Operator"),
        required=False,
        empty_label=gettext_lazy("All, one month at a time"),
    )


@admin.register(MonthlyStatement)
class MonthlyStatementAdmin(BackOfficeAdmin):
    row_route = "<slug:pk>"
    row_views = ("rates", "issue")
    edit_views = ("rates", "issue")

    def get_row(self, request: HttpRequest, pk: Any) -> MonthlyStatement:
        """Find a draft too, though it is not stored."""
        statement = monthly_statements.find_by_number(pk, _operators(request), now=timezone.now())
        if statement is None:
            raise Http404
        return statement

    def listing(self, request: HttpRequest) -> HttpResponse:
        """List one operator's months, or one month's operators."""
        now = timezone.now()
        context: dict[str, Any] = {}
        operator, month = operator_of(request), None
        if operator is None:
            filters = context["filters"] = Filters(request.GET)
            filters.full_clean()
            operator, month = map(filters.cleaned_data.get, ("operator", "month"))
        if operator:
            statements = monthly_statements.for_operator(operator, now=now)
        else:
            month = month or _month_to_bill()
            operators = list(Operator.objects.order_by("name"))
            statements = monthly_statements.for_month(operators, month, now=now)
            begun = any(monthly_statements.current_month(each, now) > month for each in operators)
            context |= {
                "month": month,
                "previous": monthly_statements.month_before(month) if month > FIRST_MONTH else None,
                "next": monthly_statements.month_after(month) if begun else None,
            }
        return page(
            request,
            f"{TEMPLATES}/list.html",
            title=_("Monthly statements"),
            operator=operator,
            rows=[(statement, _waits_for(statement)) for statement in statements],
            **context,
        )

    def detail(self, request: HttpRequest, row: MonthlyStatement) -> HttpResponse:
        if request.GET.get("format") == "csv":
            return export.download(row)
        for_staff: dict[str, Any] = {}
        if operator_of(request) is None:
            for_staff = {"for_staff": True, "history": history_of(row)}
            if row.is_draft:
                for_staff |= {
                    "waits_for": _waits_for(row),
                    "warnings": rates.warnings(row),
                    "takes_rates": bool(rates.to_convert(row)),
                }
        return page(
            request,
            f"{TEMPLATES}/statement.html",
            title=str(row),
            original=row,
            figures=row.figures,
            **for_staff,
        )

    def rates(self, request: HttpRequest, row: MonthlyStatement) -> HttpResponse:
        require(request, SET_RATES)
        if not row.is_draft:
            return _go_back(request, row, _("This statement is issued, so its rates cannot change."))
        if not rates.to_convert(row):
            return _go_back(
                request, row, _("This statement has no currency to convert into a billing currency.")
            )
        form = rates.RatesForm(row, data=request.POST if request.method == "POST" else None)

        def perform(act: Act, data: dict[str, Any]) -> str:
            monthly_statements.set_rates(row, form.rates(), act=act)
            return _("The rates are saved. Check the amounts that they give.")

        return action_page(
            request,
            permission=SET_RATES,
            title=_("Rates for %(statement)s") % {"statement": row},
            intro=_("Give what one whole unit of each currency is worth. Play money is worth 0."),
            form=lambda data: form,
            depends_on={_("Billing currency"): row.figures.billing_code},
            perform=perform,
            original=row,
            back=url_of(row),
            button=_("Save rates"),
        )

    def issue(self, request: HttpRequest, row: MonthlyStatement) -> HttpResponse:
        require(request, ISSUE)
        if not row.is_draft:
            return _go_back(request, row, _("This statement is already issued."))
        try:
            monthly_statements.check_issuable(row, timezone.now())
        except Refusal as refusal:
            return _go_back(request, row, refusal.detail)

        def perform(act: Act, data: dict[str, Any]) -> str:
            monthly_statements.issue(row, act=act)
            return _("The statement of %(statement)s is issued.") % {"statement": row}

        return action_page(
            request,
            permission=ISSUE,
            title=_("Issue the statement of %(statement)s") % {"statement": row},
            intro=_(
                "Check the rates and the amounts. An issued statement can never be changed or withdrawn."
            ),
            template=f"{TEMPLATES}/issue.html",
            depends_on=_terms(row),
            perform=perform,
            original=row,
            figures=row.figures,
            warnings=rates.warnings(row),
            back=url_of(row),
            button=pgettext("statement", "Issue"),
        )


def _operators(request: HttpRequest) -> QuerySet[Operator]:
    own = operator_of(request)
    return Operator.objects.filter(pk=own.pk) if own else Operator.objects.all()


def _month_to_bill() -> date:
    """Return last month, or this one if it is the first with any bets."""
    first_of_month = timezone.localtime().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    month = first_of_month.date()
    has_past = Tally.objects.filter(booked_at__lt=first_of_month).exists()
    return monthly_statements.month_before(month) if has_past else month


def _waits_for(statement: MonthlyStatement) -> str:
    """Say what a draft needs before it can be issued, if anything."""
    missing = monthly_statements.missing(statement)
    if timezone.now() >= statement.figures.end:
        return missing
    return _("the month's end, and %(missing)s") % {"missing": missing} if missing else _("the month's end")


def _terms(draft: MonthlyStatement) -> dict[str, object]:
    """Return what the person who issues a draft has agreed to, by label."""
    figures = draft.figures
    return {
        pgettext("statement", "Period"): _("%(start)s to %(end)s")
        % {"start": figures.start, "end": figures.end},
        **{
            _("Rate for %(currency)s") % {"currency": each.code}: f"{each.rate:f}"
            for each in figures.sections
            if each.rate is not None
        },
        pgettext("of revenue", "Share"): f"{figures.share:f}%",
        _("Amount due"): figures.amount_due_text,
    }


def _go_back(request: HttpRequest, statement: MonthlyStatement, why: str) -> HttpResponse:
    if repeated := submissions.answer_if_repeated(request):
        return repeated
    messages.error(request, why)
    return HttpResponseRedirect(url_of(statement))

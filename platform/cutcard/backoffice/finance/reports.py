"""One page for every report: its period, its chart, its table and its CSV."""

from datetime import date, timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from cutcard.backoffice.kit import csv_export
from cutcard.backoffice.kit.fields import AmountField
from cutcard.backoffice.kit.pages import page, require
from settlement.models import Currency, Tally
from settlement.reports import REPORTS, cells
from settlement.reports.sheet import Report, Scope, Sheet

READ = "settlement.view_tally"
ROWS_SHOWN = 400
#: In base units.
LARGE_WIN = 1000


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    input_formats = ("%Y-%m-%d",)
    default_validators = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2199, 12, 31))]


class ScopeForm(forms.Form):
    """A report's period and currency. Whatever the query string leaves out has a default."""

    first = DayField(label="From")
    last = DayField(label="To")
    currency = forms.ModelChoiceField(Currency.objects.order_by("pk"), empty_label=None)

    def __init__(self, request: HttpRequest, report: Report) -> None:
        first, last = periods()["30 days"]
        in_use = Tally.objects.order_by("-pk").values_list("currency", flat=True).first()
        defaults = {"first": first, "last": last, "currency": in_use or Currency.objects.earliest("pk").pk}
        data: dict[str, Any] = defaults | {name: value for name, value in request.GET.dict().items() if value}
        super().__init__(data)
        if report.has_floor:
            currency = Currency.objects.in_bulk().get(data["currency"], Currency())
            self.fields["floor"] = AmountField(currency, label="At least", required=False)
            self.usual_floor = max(1, int(LARGE_WIN * currency.scale))
            self.fields["floor"].widget.attrs["placeholder"] = (
                f"{currency.to_major_units(self.usual_floor):f}"
            )

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["first"] > self.cleaned_data["last"]:
            raise forms.ValidationError("The period ends before it begins.")

    def scope(self, *, limit: int) -> Scope:
        asked = dict(self.cleaned_data)
        if "floor" in asked:
            asked["floor"] = asked["floor"] or self.usual_floor
        return Scope(**asked, limit=limit)


def periods() -> dict[str, tuple[date, date]]:
    today, day = timezone.localdate(), timedelta(days=1)
    month = today.replace(day=1)
    return {
        "Today": (today, today),
        "Yesterday": (today - day, today - day),
        "7 days": (today - 6 * day, today),
        "30 days": (today - 29 * day, today),
        "This month": (month, today),
        "Last month": ((month - day).replace(day=1), month - day),
    }


def show(request: HttpRequest, name: str) -> HttpResponse:
    require(request, READ)
    report = REPORTS[name]
    form = ScopeForm(request, report)
    context: dict[str, Any] = {}
    if form.is_valid():
        as_csv = request.GET.get("format") == "csv"
        scope = form.scope(limit=(csv_export.MAX_ROWS if as_csv else ROWS_SHOWN) + 1)
        sheet = report.build(scope)
        if as_csv and len(sheet.rows) <= csv_export.MAX_ROWS:
            return _csv(name, report, scope, sheet)
        if as_csv:
            messages.error(request, f"A file holds {csv_export.MAX_ROWS:,} rows. Choose a shorter period.")
        context = {
            "scope": scope,
            "sheet": sheet,
            "rows": [zip(sheet.columns, row, strict=True) for row in sheet.rows[:ROWS_SHOWN]],
            "totals": list(zip(sheet.columns, sheet.totals, strict=False)),
        }
    return page(
        request,
        "backoffice/finance/report.html",
        title=report.title,
        lede=report.about,
        report=report,
        tabs={f"admin:report_{key}": each for key, each in REPORTS.items() if each.title == report.title},
        form=form,
        periods={label: tuple(map(date.isoformat, days)) for label, days in periods().items()},
        period=tuple(str(form.data[end]) for end in ("first", "last")),
        zone=timezone.get_current_timezone_name(),
        **context,
    )


def _csv(name: str, report: Report, scope: Scope, sheet: Sheet) -> HttpResponse:
    """Return the report as CSV. It has no totals, which a spreadsheet would add in a second time."""
    currency = [scope.currency.code] if report.has_currency else []
    at = len(sheet.columns) - report.after_currency
    titles = [column.title for column in sheet.columns]
    rows = ([*map(cells.as_csv_value, row)] for row in sheet.rows)
    return csv_export.download(
        "-".join([*name.split("/"), *currency, scope.first.isoformat(), "to", scope.last.isoformat()]),
        titles[:at] + ["Currency"] * len(currency) + titles[at:],
        ([*row[:at], *currency, *row[at:]] for row in rows),
    )

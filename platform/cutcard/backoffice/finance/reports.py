"""One page for every report: its period, its chart, its table and its CSV."""

from datetime import date, timedelta, tzinfo
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from cutcard.backoffice.finance.filters import BooksFilter, DayField
from cutcard.backoffice.kit import csv_export
from cutcard.backoffice.kit.fields import AmountField
from cutcard.backoffice.kit.pages import page, require
from settlement.books import Period
from settlement.models import Currency, Tally
from settlement.reports import REPORTS, cells
from settlement.reports.sheet import Report, Scope, Sheet

READ = "settlement.view_tally"
ROWS_SHOWN = 400
#: In base units.
LARGE_WIN = 1000


class ScopeForm(BooksFilter):
    """A report's period, operator and currency. Whatever the query string leaves out has a default."""

    first = DayField(label="From")
    last = DayField(label="To")
    field_order = ["first", "last"]

    def __init__(self, request: HttpRequest, report: Report) -> None:
        super().__init__(request)
        if not report.has_operator:
            del self.fields["operator"]
            self.chosen = None
        currency_field: Any = self.fields["currency"]
        currency_field.empty_label, currency_field.required = None, True
        first, last = periods(self.zone)["30 days"]
        self.asked.setdefault("first", first)
        self.asked.setdefault("last", last)
        if "currency" not in self.asked:
            in_use = self._currency_in_use(Period.of_days(first, last, self.zone))
            self.asked["currency"] = in_use or currency_field.queryset.values_list("pk", flat=True).first()
        if report.has_floor:
            currency = Currency.objects.in_bulk().get(self.asked["currency"], Currency())
            self.fields["floor"] = AmountField(currency, label="At least", required=False)
            self.usual_floor = max(1, int(LARGE_WIN * currency.scale))
            self.fields["floor"].widget.attrs["placeholder"] = (
                f"{currency.to_major_units(self.usual_floor):f}"
            )

    def _currency_in_use(self, lately: Period) -> str | None:
        """Return the latest settlement's currency or, if the operator had none lately, a player's."""
        latest = Tally.objects.order_by("-booked_at", "-pk").values_list("currency", flat=True)
        if not self.chosen:
            return latest.filter(operator__sandbox=False).first()
        return (
            latest.filter(lately.covers("booked_at"), operator=self.chosen).first()
            or self.chosen.players.values_list("currency", flat=True).last()
        )

    def scope(self, *, limit: int) -> Scope:
        asked = self.cleaned_data | {"operator": self.chosen}
        if "floor" in asked:
            asked["floor"] = asked["floor"] or self.usual_floor
        return Scope(**asked, limit=limit)


def periods(zone: tzinfo | None = None) -> dict[str, tuple[date, date]]:
    today, day = timezone.localdate(timezone=zone), timedelta(days=1)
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
            currency = report.has_currency and scope.currency
            with timezone.override(scope.zone):
                return _csv(
                    form.file_name(*name.split("/"), currency, scope.first, "to", scope.last),
                    report,
                    scope,
                    sheet,
                )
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
        periods={label: tuple(map(date.isoformat, days)) for label, days in periods(form.zone).items()},
        period=tuple(str(form.data[end]) for end in ("first", "last")),
        **context,
    )


def _csv(file_name: str, report: Report, scope: Scope, sheet: Sheet) -> HttpResponse:
    """Return the report as CSV. It has no totals, which a spreadsheet would add in a second time."""
    currency = [scope.currency.code] if report.has_currency else []
    at = len(sheet.columns) - report.after_currency - sheet.optional_columns
    titles = [column.title for column in sheet.columns]
    rows = ([*map(cells.as_csv_value, row)] for row in sheet.rows)
    return csv_export.download(
        file_name,
        titles[:at] + ["Currency"] * len(currency) + titles[at:],
        ([*row[:at], *currency, *row[at:]] for row in rows),
    )

"""One page for every report: its period, its chart, its table and its CSV."""

from datetime import date, timedelta, tzinfo
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, pgettext_lazy

from common import formats, replica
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

    first = DayField(label=pgettext_lazy("period", "From"))
    last = DayField(label=pgettext_lazy("period", "To"))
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
            self.fields["floor"] = AmountField(currency, label=_("At least"), required=False)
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
    """Return the first and last days of the usual periods, by their English names."""
    today, day = timezone.localdate(timezone=zone), timedelta(days=1)
    month = today.replace(day=1)
    return {
        gettext_noop("Today"): (today, today),
        gettext_noop("Yesterday"): (today - day, today - day),
        gettext_noop("7 days"): (today - 6 * day, today),
        gettext_noop("30 days"): (today - 29 * day, today),
        gettext_noop("This month"): (month, today),
        gettext_noop("Last month"): ((month - day).replace(day=1), month - day),
    }


def show(request: HttpRequest, name: str) -> HttpResponse:
    require(request, READ)
    report = REPORTS[name]
    form = ScopeForm(request, report)
    context: dict[str, Any] = {}
    if form.is_valid():
        if request.GET.get("format") == "csv":
            with translation.override(None), replica.reading():
                if file := _csv(name, form):
                    return file
            fault = _("A file holds %(most)s rows. Choose a shorter period.")
            messages.error(request, fault % {"most": formats.number(csv_export.MAX_ROWS)})
        scope = form.scope(limit=ROWS_SHOWN + 1)
        with replica.reading():
            sheet = report.build(scope)
        context = {
            "sheet": sheet,
            "nothing": _nothing_found(report, scope, sheet),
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
        periods={_(label): tuple(map(date.isoformat, days)) for label, days in periods(form.zone).items()},
        period=tuple(str(form.data[end]) for end in ("first", "last")),
        **context,
    )


def _nothing_found(report: Report, scope: Scope, sheet: Sheet) -> str:
    if not report.has_currency:
        sentence = _("%(nothing)s, %(first)s to %(last)s.")
    elif scope.operator:
        sentence = _("%(nothing)s in %(currency)s at %(operator)s, %(first)s to %(last)s.")
    else:
        sentence = _("%(nothing)s in %(currency)s, %(first)s to %(last)s.")
    days = {"first": formats.day(scope.first), "last": formats.day(scope.last)}
    return sentence % {
        "nothing": sheet.nothing,
        "currency": scope.currency,
        "operator": scope.operator,
        **days,
    }


def _csv(name: str, form: ScopeForm) -> HttpResponse | None:
    """Return the report as CSV, or None if it is too long.

    It has no totals, which a spreadsheet would add in a second time.
    """
    report, scope = REPORTS[name], form.scope(limit=csv_export.MAX_ROWS + 1)
    sheet = report.build(scope)
    if len(sheet.rows) > csv_export.MAX_ROWS:
        return None
    currency = [scope.currency.code] if report.has_currency else []
    at = len(sheet.columns) - report.after_currency - sheet.optional_columns
    titles = [str(column.title) for column in sheet.columns]
    rows = ([*map(cells.as_csv_value, row)] for row in sheet.rows)
    with timezone.override(scope.zone):
        return csv_export.download(
            form.file_name(*name.split("/"), *currency, scope.first, "to", scope.last),
            titles[:at] + ["Currency"] * len(currency) + titles[at:],
            ([*row[:at], *currency, *row[at:]] for row in rows),
        )

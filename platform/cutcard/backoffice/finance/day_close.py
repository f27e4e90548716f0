"""The page of the day's close, and its CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext, pgettext_lazy
from django_stubs_ext import StrOrPromise

from common import formats
from cutcard.backoffice.finance.filters import BooksFilter, DayField
from cutcard.backoffice.finance.reports import READ
from cutcard.backoffice.finance.row_filters import LIVE
from cutcard.backoffice.kit import csv_export
from cutcard.backoffice.kit.pages import page, require
from cutcard.backoffice.kit.templatetags.finance import bare_money
from settlement import day_close
from settlement.books import Period
from settlement.day_close import DayClose, Figures, Line, Section
from settlement.models import Currency

DAY = timedelta(days=1)


class Column(NamedTuple):
    title: StrOrPromise
    #: An attribute of `Figures`.
    figure: str
    #: The ledger's filter for its rows. A balance has none, and leads to the Balances report.
    cause: str = ""
    sign: str = ""
    is_at_start: bool = False


MONEY = [
    Column(gettext_lazy("Opening balance"), "opening", is_at_start=True),
    Column(gettext_lazy("Deposits"), "deposit", "deposit", "+"),
    Column(gettext_lazy("Withdrawals"), "withdrawal", "withdrawal", "\N{MINUS SIGN}"),
    Column(pgettext_lazy("total", "Stakes"), "stake", "stake", "\N{MINUS SIGN}"),
    Column(pgettext_lazy("total", "Returns"), "returns", "returns", "+"),
    Column(gettext_lazy("Corrections"), "corrections", "corrections", "+"),
    Column(gettext_lazy("Adjustments"), "adjustment", "adjustment", "+"),
    Column(gettext_lazy("Closing balance"), "closing", sign="="),
]
PLAY = [
    Column(gettext_lazy("Open bets at the start"), "open_at_start", is_at_start=True),
    Column(gettext_lazy("Open bets at the end"), "open_at_end"),
    Column(gettext_lazy("Revenue"), "revenue", "revenue"),
]
#: The file's other amounts, by their headings.
IN_FILE = {
    "Refunded": "refund",
    "Held beyond the stake": "held_beyond_stakes",
    "Voided after settlement": "voided_stakes",
    "Summary stakes": "summary_stakes",
    "Summary returns": "summary_returns",
    "Summary revenue": "summary_revenue",
    "Wallets' balance": "wallets_balance",
    "Wallets' in play": "wallets_in_play",
}


class DayForm(BooksFilter):
    day = DayField(label=gettext_lazy("Day"))
    field_order = ["day"]

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.asked.setdefault("day", timezone.localdate(timezone=self.zone))


@dataclass(frozen=True)
class Row:
    """A line of the page, or a currency's total, with the address of what explains each figure."""

    day: date
    currency: Currency
    figures: Figures
    #: None for a total.
    line: Line | None = None
    #: A total of days that are not all the business's. No report covers the same hours.
    mixes_zones: bool = False

    @property
    def notes(self) -> str:
        """Return what is said under an operator's name."""
        if not self.line:
            return ""
        notes = [str(self.line.operator.zone)]
        if self.line.operator.is_seamless:
            notes.append(_("seamless"))
        if not self.line.is_closed:
            notes.append(pgettext("day close", "still open"))
        return formats.listed(notes)

    @property
    def money(self) -> list[tuple[str, str]]:
        return [self._cell(column) for column in MONEY]

    @property
    def play(self) -> list[tuple[str, str]]:
        return [self._cell(column) for column in PLAY]

    @property
    def summary(self) -> list[tuple[str, str]]:
        url = "" if self.mixes_zones else self.revenue_report
        amounts = self.figures.summary_stakes, self.figures.summary_returns, self.figures.summary_revenue
        return [
            (formats.number(self.figures.summary_bets), url),
            *((self._text(amount), url) for amount in amounts),
        ]

    @property
    def revenue_report(self) -> str:
        return self._report("admin:report_revenue", self.day)

    def _cell(self, column: Column) -> tuple[str, str]:
        text = self._text(getattr(self.figures, column.figure))
        if column.cause:
            query = self._query(self.day) | {"operator": self.line.operator.pk if self.line else LIVE}
            return text, reverse("admin:settlement_entry_changelist", query=query | {"cause": column.cause})
        day = self.day - DAY if column.is_at_start else self.day
        return text, "" if self.mixes_zones else self._report("admin:report_balances", day)

    def _report(self, url_name: str, day: date) -> str:
        operator = {"operator": self.line.operator.pk} if self.line else {}
        return reverse(url_name, query=self._query(day) | operator)

    def _query(self, day: date) -> dict[str, str | int]:
        return {"first": day.isoformat(), "last": day.isoformat(), "currency": self.currency.pk}

    def _text(self, minor_units: int) -> str:
        return bare_money(minor_units, self.currency)


def show(request: HttpRequest) -> HttpResponse:
    require(request, READ)
    form = DayForm(request)
    context: dict[str, object] = {}
    if form.is_valid():
        day, currency = form.cleaned_data["day"], form.cleaned_data["currency"]
        operators = [form.chosen] if form.chosen else form.operators
        close = day_close.read(day, operators, currency=currency, now=timezone.now())
        if request.GET.get("format") == "csv":
            with translation.override(None):
                return _csv(form.file_name("close", currency, day), day, close)
        context = {
            "close": close,
            "sections": [_section(day, each, with_total=not form.chosen) for each in close.sections],
            "previous_day": (day - DAY).isoformat(),
            "next_day": (day + DAY).isoformat(),
        }
    return page(
        request,
        "backoffice/finance/close/page.html",
        title=_("Day's close"),
        form=form,
        money_columns=MONEY,
        play_columns=PLAY,
        **context,
    )


def _section(day: date, section: Section, *, with_total: bool) -> dict[str, object]:
    def rows(lines: list[Line]) -> list[Row]:
        return [Row(day, section.currency, line.figures, line) for line in lines]

    total = []
    if with_total and section.live:
        business_day = Period.of_days(day, day, timezone.get_default_timezone())
        mixes_zones = any(line.period != business_day for line in section.live)
        total = [Row(day, section.currency, section.total, mixes_zones=mixes_zones)]
    return {
        "currency": section.currency,
        "rows": [*rows(section.live), *total, *rows(section.sandboxes)],
        "has_seamless": any(line.operator.is_seamless for line in (*section.live, *section.sandboxes)),
    }


def _csv(file_name: str, day: date, close: DayClose) -> HttpResponse:
    """Return the lines as CSV. It has no totals, which a spreadsheet would add in a second time."""
    amounts = {str(column.title): column.figure for column in (*MONEY, *PLAY)} | IN_FILE

    def rows() -> Iterator[Sequence[object]]:
        for operator, currency, _period, is_closed, figures in close.lines:
            yield (
                *(day, str(operator.zone), operator.name, _yes_or_no(operator.sandbox), currency.code),
                *(currency.to_major_units(getattr(figures, name)) for name in amounts.values()),
                *(figures.summary_bets, _yes_or_no(is_closed), _yes_or_no(not figures.differences)),
            )

    header = [
        "Day",
        "Time zone",
        "Operator",
        "Sandbox",
        "Currency",
        *amounts,
        "Summary bets",
        "Closed",
        "Agrees",
    ]
    return csv_export.download(file_name, header, rows())


def _yes_or_no(fact: bool) -> str:
    return "yes" if fact else "no"

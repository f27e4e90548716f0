"""A report's input (`Scope`) and output (`Sheet`). One sheet is used for the table, the chart and the CSV."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from django.db.models import Model, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from settlement.books import Period
from settlement.models import Currency, Operator, Tally
from settlement.reports.charts import Chart

NO_BETS = gettext_lazy("No bets were settled")


@dataclass(frozen=True)
class Scope:
    """The period, currency and operator of a report.

    The period is whole days in `zone`, including `first` and `last`.
    """

    first: date
    last: date
    currency: Currency
    #: A report that lists single events stops after this many.
    limit: int
    #: The least that counts as large, in minor units.
    floor: int = 0
    #: None for the provider's figures, which are those of every operator that is not a sandbox.
    operator: Operator | None = None

    @property
    def zone(self) -> tzinfo:
        return self.operator.zone if self.operator else timezone.get_current_timezone()

    @property
    def period(self) -> Period:
        return Period.of_days(self.first, self.last, self.zone)

    @property
    def start(self) -> datetime:
        return self.period.start

    @property
    def end(self) -> datetime:
        return self.period.end

    def covers(self, column: str) -> Q:
        return self.period.covers(column)

    def counts(self, operator_path: str) -> Q:
        """Return a filter for the rows whose operator the report counts."""
        if self.operator:
            return Q(**{operator_path: self.operator})
        return Q(**{f"{operator_path}__sandbox": False})

    def tallies(self) -> QuerySet[Tally]:
        return Tally.objects.filter(self.covers("booked_at"), self.counts("operator"), currency=self.currency)

    @property
    def sql_params(self) -> dict[str, object]:
        operator_id = self.operator and self.operator.pk
        return {"currency": self.currency.pk, "operator": operator_id, "start": self.start, "end": self.end}

    def money(self, minor_units: int) -> "Money":
        return Money(self.currency.to_major_units(minor_units), self.currency.code)


@dataclass(frozen=True)
class Money:
    whole: Decimal
    currency: str = ""


@dataclass(frozen=True)
class Flag:
    """A cell's text that is shown as a warning."""

    text: str


#: A Fraction is a share, shown as a percentage. A model's row is shown by its name, and links to its page.
Cell = str | int | Fraction | Money | Flag | date | datetime | Model | None


class Column(NamedTuple):
    title: StrOrPromise
    is_figure: bool = False


def columns(*, words: Sequence[StrOrPromise], figures: Sequence[StrOrPromise]) -> list[Column]:
    return [*map(Column, words), *(Column(title, is_figure=True) for title in figures)]


@dataclass(frozen=True)
class Sheet:
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    chart: Chart
    headline: dict[str, Cell]
    totals: Sequence[Cell] = field(default_factory=list)
    #: The text to show if there are no rows.
    nothing: StrOrPromise = NO_BETS
    #: How many of its last columns only some installations have. They follow "Currency" in a file.
    optional_columns: int = 0
    #: They are drawn side by side, below `chart`.
    more_charts: Sequence[Chart] = ()


class Report(NamedTuple):
    title: StrOrPromise
    #: Reports that share a title are its tabs.
    tab: StrOrPromise
    about: StrOrPromise
    build: Callable[[Scope], Sheet]
    has_currency: bool = True
    has_floor: bool = False
    #: How many of its last columns follow "Currency" in a file, where a released column keeps its place.
    after_currency: int = 0
    has_operator: bool = True


def share(part: int | Fraction, whole: int) -> Fraction | None:
    return Fraction(part) / whole if whole > 0 else None

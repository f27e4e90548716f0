"""A report's input (`Scope`) and output (`Sheet`). One sheet is used for the table, the chart and the CSV."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from django.db.models import Model, Q
from django.utils import timezone

from settlement.models import Currency
from settlement.reports.charts import Chart


@dataclass(frozen=True)
class Scope:
    """The period and currency of a report.

    The period is whole days in the business time zone, including `first` and `last`.
    """

    first: date
    last: date
    currency: Currency
    #: A report that lists single events stops after this many.
    limit: int
    #: The least that counts as large, in minor units.
    floor: int = 0

    @property
    def start(self) -> datetime:
        return timezone.make_aware(datetime.combine(self.first, time.min))

    @property
    def end(self) -> datetime:
        return timezone.make_aware(datetime.combine(self.last + timedelta(days=1), time.min))

    def covers(self, column: str) -> Q:
        return Q(**{f"{column}__gte": self.start, f"{column}__lt": self.end})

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
    title: str
    is_figure: bool = False


def columns(*, words: Sequence[str], figures: Sequence[str]) -> list[Column]:
    return [*map(Column, words), *(Column(title, is_figure=True) for title in figures)]


@dataclass(frozen=True)
class Sheet:
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    chart: Chart
    headline: dict[str, Cell]
    totals: Sequence[Cell] = field(default_factory=list)
    #: The text to show if there are no rows.
    nothing: str = "No bets were settled"


class Report(NamedTuple):
    title: str
    #: Reports that share a title are its tabs.
    tab: str
    about: str
    build: Callable[[Scope], Sheet]
    has_currency: bool = True
    has_floor: bool = False
    #: How many of its last columns follow "Currency" in a file, where a released column keeps its place.
    after_currency: int = 0


def share(part: int | Fraction, whole: int) -> Fraction | None:
    return Fraction(part) / whole if whole > 0 else None

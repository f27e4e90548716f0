"""Bar charts, measured in percent of their frame, which the page draws with plain boxes.

Floats are used only for positions, never for money.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

MOST_BARS = 15
MOST_DAYS = 92
MOST_MONTHS = 60
AXIS_LABELS = 8
GRID_LINES = 4


class Bar(NamedTuple):
    label: str
    value: Decimal
    #: The value, formatted for display.
    text: str
    is_flagged: bool = False


class Placed(NamedTuple):
    """A bar with its position along the axis, in percent of the frame."""

    bar: Bar
    offset: float
    length: float
    is_labelled: bool


@dataclass(frozen=True)
class Chart:
    title: str
    bars: Sequence[Bar]
    is_over_time: bool = False
    #: The currency of the values, if they are money.
    unit: str = ""

    @cached_property
    def ticks(self) -> list[Decimal]:
        """Return the axis ticks: round numbers whose range includes zero and every value."""
        values = [Decimal(0), *(bar.value for bar in self.bars)]
        unit = Decimal(1).scaleb(min(int(value.as_tuple().exponent) for value in values))
        rough = max((max(values) - min(values)) / GRID_LINES, unit)
        step = next(step for n in (1, 2, 5, 10) if (step := Decimal(n).scaleb(rough.adjusted())) >= rough)
        low, high = math.floor(min(values) / step), math.ceil(max(values) / step)
        return [n * step for n in range(low, max(high, low + 1) + 1)]

    @property
    def grid(self) -> list[tuple[str, float]]:
        return [(f"{tick.normalize():,f}", self._place(tick)) for tick in self.ticks]

    @property
    def zero(self) -> float:
        return self._place(Decimal(0))

    @property
    def placed(self) -> list[Placed]:
        every = math.ceil(len(self.bars) / AXIS_LABELS)
        ends = (self._place(bar.value) for bar in self.bars)
        return [
            Placed(bar, min(end, self.zero), round(abs(end - self.zero), 3), is_labelled=n % every == 0)
            for n, (bar, end) in enumerate(zip(self.bars, ends, strict=True))
        ]

    def _place(self, value: Decimal) -> float:
        return round(float((value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])) * 100, 3)


def ranked(title: str, bars: Iterable[Bar], *, unit: str = "") -> Chart:
    """Return a chart of the bars that are flagged or furthest from zero, sorted from highest to lowest."""
    by_size = sorted(bars, key=lambda bar: (bar.is_flagged, abs(bar.value)), reverse=True)
    if len(by_size) > MOST_BARS:
        title = f"{title}: the {MOST_BARS} largest"
    return Chart(title, sorted(by_size[:MOST_BARS], key=lambda bar: -bar.value), unit=unit)


def amounts(title: str, values: Iterable[tuple[object, Decimal]], *, unit: str = "") -> Chart:
    return ranked(title, (Bar(str(label), value, f"{value:,f}") for label, value in values), unit=unit)


def over_time(
    title: str, by_day: Mapping[date, Decimal], first: date, last: date, *, unit: str = ""
) -> Chart:
    """Return a chart with a bar for every day of the period or, if it is long, every month or year."""
    days = (last - first).days + 1
    step, pattern = (
        ("day", "%d %b")
        if days <= MOST_DAYS
        else ("month", "%b %Y")
        if days <= MOST_MONTHS * 31
        else ("year", "%Y")
    )
    sums: dict[str, Decimal] = {}
    for day in (first + timedelta(days=n) for n in range(days)):
        label = day.strftime(pattern).lstrip("0")
        sums[label] = sums.get(label, Decimal(0)) + by_day.get(day, 0)
    bars = [Bar(label, value, f"{value:,f}") for label, value in sums.items()]
    return Chart(f"{title} by {step}", bars, is_over_time=True, unit=unit)

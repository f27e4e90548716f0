"""Bar charts, measured in percent of their frame, which the page draws with plain boxes.

Floats are used only for positions, never for money.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from django.utils import dateformat
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from common import formats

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
        return [(formats.number(tick.normalize()), self._place(tick)) for tick in self.ticks]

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
        title = _("%(title)s: the %(count)s largest") % {"title": title, "count": MOST_BARS}
    return Chart(title, sorted(by_size[:MOST_BARS], key=lambda bar: -bar.value), unit=unit)


def amounts(title: str, values: Iterable[tuple[object, Decimal]], *, unit: str = "") -> Chart:
    return ranked(
        title, (Bar(str(label), value, formats.number(value)) for label, value in values), unit=unit
    )


def over_time(
    title: str, by_day: Mapping[date, Decimal], first: date, last: date, *, unit: str = ""
) -> Chart:
    """Return a chart with a bar for every day of the period or, if it is long, every month or year."""
    days = (last - first).days + 1
    if days <= MOST_DAYS:
        heading, start_of = _("%(title)s by day"), {}
        pattern = pgettext("a day on a chart, in the letters of the date filter", "j M")
    elif days <= MOST_MONTHS * 31:
        heading, start_of = _("%(title)s by month"), {"day": 1}
        pattern = pgettext("a month on a chart, in the letters of the date filter", "M Y")
    else:
        heading, start_of = _("%(title)s by year"), {"month": 1, "day": 1}
        pattern = "Y"
    sums: dict[date, Decimal] = defaultdict(Decimal)
    for day in (first + timedelta(days=n) for n in range(days)):
        sums[day.replace(**start_of)] += by_day.get(day, 0)
    bars = [
        Bar(dateformat.format(start, pattern), value, formats.number(value)) for start, value in sums.items()
    ]
    return Chart(heading % {"title": title}, bars, is_over_time=True, unit=unit)

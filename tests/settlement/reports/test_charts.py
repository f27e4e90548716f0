from datetime import date
from decimal import Decimal

import pytest

from settlement.reports import charts


def test_bars_grow_from_zero_on_a_round_scale():
    chart = charts.amounts("Revenue", [("Loss", Decimal("-50.00")), ("Gain", Decimal("290.00"))])

    assert chart.grid == [("-100", 0), ("0", 25), ("100", 50), ("200", 75), ("300", 100)]
    assert [(each.bar.label, each.offset, each.length) for each in chart.placed] == [
        ("Gain", 25, 72.5),
        ("Loss", 12.5, 12.5),
    ]


def test_a_count_has_no_halves_on_its_scale():
    assert charts.amounts("Voids", [("Monday", Decimal(1))]).grid == [("0", 0), ("1", 100)]


def test_nothing_but_zeroes_still_has_a_scale():
    assert charts.amounts("Revenue", [("Flat", Decimal(0))]).placed[0].length == 0


@pytest.mark.parametrize(
    ("last", "unit", "bars"),
    [("2026-01-31", "day", 31), ("2026-12-31", "month", 12), ("2035-06-01", "year", 10)],
)
def test_a_long_period_is_summed_into_fewer_bars(last, unit, bars):
    days = {date(2026, 1, 1): Decimal(1), date(2026, 1, 31): Decimal(2)}

    chart = charts.over_time("Revenue", days, date(2026, 1, 1), date.fromisoformat(last))

    assert (chart.title, len(chart.bars)) == (f"Revenue by {unit}", bars)
    assert sum(bar.value for bar in chart.bars) == 3

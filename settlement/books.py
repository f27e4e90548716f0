"""Days and months as the books count them, and an operator's control totals for one."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple, Self

from django.db import connection
from django.db.models import Case, F, Q, Sum, When

from common import locks
from settlement import sql
from settlement.models import Operator, Tally

#: Money is booked at the time when its work began, so a row can appear a little after its period has ended.
CLOSES_AFTER = timedelta(minutes=5)


class Period(NamedTuple):
    """The time from `start` up to, but not including, `end`."""

    start: datetime
    end: datetime

    @classmethod
    def of_days(cls, first: date, last: date, zone: tzinfo) -> Self:
        after = last + timedelta(days=1)
        return cls(datetime.combine(first, time.min, zone), datetime.combine(after, time.min, zone))

    def covers(self, column: str) -> Q:
        return Q(**{f"{column}__gte": self.start, f"{column}__lt": self.end})

    def is_closed(self, now: datetime) -> bool:
        """Tell whether nothing more can be booked in it. Ask before reading its figures."""
        closes_at = self.end + CLOSES_AFTER
        if now < closes_at:
            return False
        if connection.vendor != "postgresql":
            return True
        return not sql.run("read_late_writers", before=closes_at, stream_locks=locks.Kind.STREAM.value)


class ControlTotal(NamedTuple):
    """What was booked for one currency and game, as the Revenue report counts it."""

    currency: str
    game: str
    bets: int
    staked: int
    returned: int
    revenue: int


def control_totals(operator: Operator, period: Period) -> list[ControlTotal]:
    return control_totals_of_each([(operator, period)])[0]


def control_totals_of_each(asked: Sequence[tuple[Operator, Period]]) -> list[list[ControlTotal]]:
    """Return each pair's totals, from one query. One operator's periods must not overlap."""
    if not asked:
        return []
    whole = Period(min(period.start for _, period in asked), max(period.end for _, period in asked))
    places = [
        When(period.covers("booked_at"), operator=operator, then=place)
        for place, (operator, period) in enumerate(asked)
    ]
    sums = (
        Tally.objects.filter(whole.covers("booked_at"), operator__in={operator for operator, _ in asked})
        .values_list(Case(*places), "currency", F("round__game"))
        .annotate(Sum("bets"), Sum("staked"), Sum("revenue"))
        .order_by("currency", "round__game")
    )
    totals: list[list[ControlTotal]] = [[] for _ in asked]
    for place, currency, game, bets, staked, revenue in sums:
        if place is not None:
            totals[place].append(ControlTotal(currency, game, bets, staked, staked - revenue, revenue))
    return totals

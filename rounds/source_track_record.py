"""Counts a source's recent faults, which an admin checks before choosing its trust level."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Max, Q
from django.utils.translation import gettext as _

from rounds.models import Origin, Revision, Round
from rounds.models.rounds import UNUSUAL
from tables.models import Source

#: The revisions that count as each kind of fault. Those entered by our own staff never count.
FAULTS = {
    "inconsistent": ~Q(problem="") & Q(by=None),
    "corrections": Q(origin=Origin.CORRECTION, conflict=False),
    "cancels": Q(origin=Origin.CANCEL),
    "conflicts": Q(conflict=True),
}


class Rate(NamedTuple):
    rounds: int
    percent: float


@dataclass
class Line:
    name: str = ""
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def rounds(self) -> int:
        return self.counts["rounds"]

    @property
    def rates(self) -> list[Rate]:
        """Return a rate for each of FAULTS, in order. A round counts at most once for each fault."""
        return [Rate(self.counts[fault], 100 * self.counts[fault] / (self.rounds or 1)) for fault in FAULTS]


class TrackRecord(NamedTuple):
    total: Line
    #: Both lists are sorted with the worst first.
    tables: list[Line]
    dealers: list[Line]


def for_source(source: Source, *, since: datetime) -> TrackRecord:
    rounds = Round.objects.filter(source=source, created_at__gte=since)
    played = rounds.values_list("source_table", "dealer_id").annotate(
        rounds=Count("pk"), table_name=Max("source_table__name"), dealer=Max("dealer_name")
    )
    faulty = (
        Revision.objects.filter(UNUSUAL, created_at__gte=since)
        .filter(round__source=source, round__created_at__gte=since)
        .values_list("round__source_table", "round__dealer_id")
        .annotate(**{name: Count("round", distinct=True, filter=test) for name, test in FAULTS.items()})
    )
    faults = {(stream, dealer): dict(zip(FAULTS, counts, strict=True)) for stream, dealer, *counts in faulty}

    total = Line(_("All tables"))
    tables: dict[int, Line] = defaultdict(Line)
    dealers: dict[str, Line] = defaultdict(Line)
    for stream, dealer, count, table_name, dealer_name in played:
        tables[stream].name = table_name
        dealers[dealer].name = f"{dealer_name} ({dealer})" if dealer else _("Not named")
        for line in (total, tables[stream], dealers[dealer]):
            line.counts.update(faults.get((stream, dealer), {}), rounds=count)
    return TrackRecord(
        total, sorted(tables.values(), key=_worst_first), sorted(dealers.values(), key=_worst_first)
    )


def _worst_first(line: Line) -> tuple[float, str]:
    return -sum(rate.percent for rate in line.rates), line.name

"""Reads every table's current state, in a fixed number of queries that reach history only by index."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Subquery, Sum
from django.db.models.functions import Coalesce

from rounds.betting_window import BettingState
from rounds.models import BlackjackRound, Event, Round, Status, Stream
from rounds.models.rounds import IN_PLAY
from settlement.models import Bet, Currency
from tables.models import Incident, Pause, Source, Table

#: Workers take milliseconds, and the sweeper finds a lost wake-up within two seconds.
BEHIND_AFTER = timedelta(seconds=3)
#: Longer than a round or a change of shoe takes.
QUIET_AFTER = timedelta(minutes=5)


class Severity(IntEnum):
    FINE = 0
    RESTING = 1
    WARNING = 2
    FAULT = 3


class Trouble(NamedTuple):
    severity: Severity
    words: str


@dataclass
class Row:
    stream: Stream
    now: datetime
    #: When the oldest event or camera round that is still waiting arrived.
    waiting_since: datetime | None
    #: At a blackjack table, the latest round.
    camera_round: BlackjackRound | None
    pauses: list[Pause]
    #: How many are open, for this stream or for its whole source.
    incidents: int
    in_play: dict[Currency, int]

    @property
    def table(self) -> Table | None:
        return getattr(self.stream.source_table, "table", None)

    @property
    def source(self) -> Source:
        return self.stream.source_table.source

    @property
    def last_event_at(self) -> datetime | None:
        return (
            self.camera_round.arrived_at
            if self.camera_round
            else self.stream.source_table.inbox.last_event_at
        )

    @property
    def lag(self) -> timedelta:
        return self.now - (self.waiting_since or self.now)

    @property
    def too_skewed(self) -> bool:
        return abs(self.source.skew_ms) > self.source.max_skew_ms

    @property
    def closes_at(self) -> datetime | None:
        """Return the cutoff, or None if the table takes no bets now."""
        round_, inbox = self.stream.round, self.stream.source_table.inbox
        if round_ is None:
            return None
        state = BettingState.of(round_, inbox, self.source, paused=bool(self.pauses))
        return None if state.why_closed(self.now) else round_.cutoff

    @property
    def seconds_left(self) -> int | None:
        return math.ceil((self.closes_at - self.now).total_seconds()) if self.closes_at else None

    @property
    def phase(self) -> str:
        round_ = self.stream.round
        if self.camera_round:
            return self.camera_round.status
        if round_ is None:
            return "idle"
        if round_.status in (Status.BETTING, Status.CLOSED):
            return "betting" if self.closes_at else "dealing" if round_.dealt else "closed"
        return str(round_.status)

    @cached_property
    def troubles(self) -> list[Trouble]:
        """Return the table's problems, the worst first."""
        return list(self._troubles())

    @property
    def severity(self) -> Severity:
        return self.troubles[0].severity if self.troubles else Severity.FINE

    def _troubles(self) -> Iterator[Trouble]:
        stream, last_event_at = self.stream, self.last_event_at
        if stream.parked_at:
            yield Trouble(Severity.FAULT, "Event parked")
        elif self.lag >= BEHIND_AFTER:
            yield Trouble(Severity.FAULT, "Workers behind")
        if self.source.is_silent(self.now):
            yield Trouble(Severity.FAULT, "Source silent")
        if self.too_skewed:
            yield Trouble(Severity.FAULT, "Clock off")
        if any(pause.by_id is None for pause in self.pauses):
            yield Trouble(Severity.FAULT, "Paused itself")
        if self.incidents:
            yield Trouble(Severity.WARNING, f"{self.incidents} incident{'s' * (self.incidents > 1)}")
        if self.table is None:
            yield Trouble(Severity.WARNING, "Unbound")
        if stream.status == "open" and last_event_at and self.now - last_event_at >= QUIET_AFTER:
            yield Trouble(Severity.WARNING, "No events")
        if any(pause.by_id for pause in self.pauses):
            yield Trouble(Severity.RESTING, "Paused")
        if stream.status != "open":
            yield Trouble(Severity.RESTING, f"Studio: {stream.status}")


class Board(NamedTuple):
    #: Bound tables, and unbound ones for as long as they hold bets. Worst first.
    rows: list[Row]
    #: Unbound streams, the newest first.
    discovered: list[Stream]
    in_play: dict[Currency, int]
    incidents: int

    @property
    def in_trouble(self) -> int:
        return sum(row.severity >= Severity.WARNING for row in self.rows)


def read(now: datetime) -> Board:
    next_event = Event.objects.filter(source_table=OuterRef("pk"), position=OuterRef("applied") + 1)
    camera = BlackjackRound.objects.filter(source_table=OuterRef("pk"))
    next_round = camera.filter(status=BlackjackRound.Status.WAITING).order_by("pk")
    streams = (
        Stream.objects.select_related("round", "source_table__inbox", "source_table__source")
        .select_related("source_table__table")
        .annotate(
            waiting_since=Coalesce(
                Subquery(next_event.values("arrived_at")), Subquery(next_round.values("arrived_at")[:1])
            ),
            camera_round_id=Subquery(camera.order_by("-pk").values("pk")[:1]),
        )
        .order_by("-pk")
    )
    camera_rounds = BlackjackRound.objects.in_bulk({stream.camera_round_id or 0 for stream in streams})
    pauses = list(Pause.objects.all())
    money = _money_in_play()
    open_incidents = Incident.objects.filter(resolved_at=None).values_list("source", "source_table")
    incidents = {(source, stream): count for source, stream, count in open_incidents.annotate(Count("pk"))}

    rows: list[Row] = []
    discovered: list[Stream] = []
    for stream in streams:
        table = getattr(stream.source_table, "table", None)
        source_id = stream.source_table.source_id
        if table is None:
            discovered.append(stream)
        if table or stream.pk in money:
            covering = [pause for pause in pauses if table and pause.covers(table, source_id)]
            count = incidents.get((source_id, stream.pk), 0) + incidents.get((source_id, None), 0)
            camera_round = camera_rounds.get(stream.camera_round_id)
            held = money.get(stream.pk, {})
            rows.append(Row(stream, now, stream.waiting_since, camera_round, covering, count, held))
    rows.sort(key=lambda row: (-row.severity, -row.incidents, row.table.code if row.table else ""))

    in_play: Counter[Currency] = Counter()
    for amounts in money.values():
        in_play.update(amounts)
    by_code = dict(sorted(in_play.items(), key=lambda item: item[0].code))
    return Board(rows, discovered, by_code, sum(incidents.values()))


def _money_in_play() -> dict[int, dict[Currency, int]]:
    """Return the money held by open bets, by stream and currency.

    The rounds are fetched first, so that the query planner never chooses to scan all bets.
    """
    with_bets = Round.objects.filter(IN_PLAY, Exists(Bet.objects.filter(round=OuterRef("pk"))))
    stream_of = dict(with_bets.values_list("pk", "source_table"))
    bets = Bet.objects.filter(round__in=stream_of, status=Bet.Status.OPEN)
    currencies = Currency.objects.in_bulk()
    money: dict[int, dict[Currency, int]] = defaultdict(Counter)
    for round_id, code, held in (
        bets.values_list("round", "currency").annotate(Sum("held")).order_by("currency")
    ):
        money[stream_of[round_id]][currencies[code]] += held
    return {stream_id: dict(amounts) for stream_id, amounts in money.items()}

"""Reads every table's current state, in a fixed number of queries that reach history only by index."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Subquery, Sum
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext_lazy

from common.formats import listed
from rounds import labels, table_health
from rounds.betting_window import BettingState
from rounds.models import BlackjackRound, Round, Status, Stream
from rounds.models.rounds import IN_PLAY
from rounds.table_health import BEHIND_AFTER, QUIET_AFTER
from rounds.table_kinds import TableKind
from settlement.models import Bet, Currency
from settlement.playable_stakes import any_stake_fits
from tables import source_health
from tables.conditions import Condition, Kind
from tables.models import Incident, Pause, Source, Table

#: The conditions that may be no fault at all. Every other is one.
WARNINGS = (Kind.NO_ROUNDS, Kind.TABLE_QUIET)
#: The conditions that say nothing about a table that takes bets.
OF_CAMERAS = (Kind.BROKER_UNAVAILABLE, Kind.MQTT_CONSUMER_DOWN, Kind.TOPIC_SHARED)

PHASES = {
    **dict(Status.choices),
    **dict(BlackjackRound.Status.choices),
    "idle": pgettext_lazy("table", "idle"),
    "dealing": pgettext_lazy("round", "dealing"),
}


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
    with_brokers: Sequence[Source] = ()
    currencies: Sequence[Currency] = ()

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
    def is_behind(self) -> bool:
        return self.lag >= BEHIND_AFTER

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

    @property
    def phase_label(self) -> str:
        return str(PHASES[self.phase]).lower()

    @cached_property
    def conditions(self) -> list[Condition]:
        """Return what stands in the way of this stream, its source's conditions included."""
        is_camera = TableKind.of(self.stream.source_table.game) is TableKind.CAMERA
        of_source = source_health.conditions(self.source, self.with_brokers, self.now)
        return [
            *table_health.conditions(self.stream, self.pauses, self.now),
            *(each for each in of_source if is_camera or each.kind not in OF_CAMERAS),
        ]

    @cached_property
    def troubles(self) -> list[Trouble]:
        """Return the table's problems, the worst first."""
        return sorted(self._troubles(), key=lambda trouble: -trouble.severity)

    @property
    def severity(self) -> Severity:
        return self.troubles[0].severity if self.troubles else Severity.FINE

    def _troubles(self) -> Iterator[Trouble]:
        stream, last_event_at = self.stream, self.last_event_at
        yield from map(trouble_of, self.conditions)
        if any(pause.by_id or not pause.table_id for pause in self.pauses):
            yield Trouble(Severity.RESTING, _("Paused"))
        if stream.status != "open":
            yield Trouble(
                Severity.RESTING, _("Studio: %(status)s") % {"status": labels.TABLE_STATUSES[stream.status]}
            )
        if self.incidents:
            words = ngettext("%(count)s incident", "%(count)s incidents", self.incidents)
            yield Trouble(Severity.WARNING, words % {"count": self.incidents})
        if self.table is None:
            yield Trouble(Severity.WARNING, _("Unbound"))
        elif TableKind.of(self.table.game) is TableKind.ONLINE_BETS:
            terms = self.table.terms_id
            if codes := [each.code for each in self.currencies if not any_stake_fits(terms, each.scale)]:
                yield Trouble(
                    Severity.WARNING, _("No stake fits in %(currencies)s") % {"currencies": listed(codes)}
                )
        elif last_event_at and self.now - last_event_at >= QUIET_AFTER:
            yield Trouble(Severity.WARNING, _("No events"))


def trouble_of(condition: Condition) -> Trouble:
    if condition.kind == Kind.BROKER_UNAVAILABLE and not condition.has_lasted:
        return Trouble(Severity.WARNING, _("Broker connecting"))
    return Trouble(Severity.WARNING if condition.kind in WARNINGS else Severity.FAULT, condition.kind.label)


class Board(NamedTuple):
    #: Bound tables, and unbound ones for as long as they hold bets. Worst first.
    rows: list[Row]
    #: Unbound streams that have not been put away, the newest first.
    discovered: list[Stream]
    in_play: dict[Currency, int]
    incidents: int

    @property
    def in_trouble(self) -> int:
        return sum(row.severity >= Severity.WARNING for row in self.rows)


def rows_by_stream(now: datetime, **which: object) -> dict[int, Row]:
    """Return the row of each stream that matches the filter, without its money, and the newest first.

    Every staff page takes a table's status from here.
    """
    camera = BlackjackRound.objects.filter(source_table=OuterRef("pk")).order_by("-pk")
    streams = (
        table_health.streams(now)
        .filter(**which)
        .annotate(camera_round_id=Subquery(camera.values("pk")[:1]))
        .order_by("-pk")
    )
    camera_rounds = BlackjackRound.objects.in_bulk({stream.camera_round_id or 0 for stream in streams})
    pauses, currencies = list(Pause.objects.all()), list(Currency.objects.order_by("code"))
    with_brokers = list(Source.objects.exclude(mqtt_url=""))
    open_incidents = Incident.objects.filter(resolved_at=None).values_list("source", "source_table")
    incidents = {(source, stream): count for source, stream, count in open_incidents.annotate(Count("pk"))}

    rows = {}
    for stream in streams:
        table = getattr(stream.source_table, "table", None)
        source_id = stream.source_table.source_id
        rows[stream.pk] = Row(
            stream,
            now,
            stream.waiting_since,
            camera_rounds.get(stream.camera_round_id),
            pauses=[pause for pause in pauses if table and pause.covers(table, source_id)],
            incidents=incidents.get((source_id, stream.pk), 0) + incidents.get((source_id, None), 0),
            in_play={},
            with_brokers=with_brokers,
            currencies=currencies,
        )
    return rows


def read(now: datetime) -> Board:
    money = _money_in_play()
    rows: list[Row] = []
    discovered: list[Stream] = []
    for stream_id, row in rows_by_stream(now).items():
        if not (row.table or row.stream.source_table.dismissed_at or row.source.retired_at):
            discovered.append(row.stream)
        if row.table or stream_id in money:
            row.in_play = money.get(stream_id, {})
            rows.append(row)
    rows.sort(key=lambda row: (-row.severity, -row.incidents, row.table.code if row.table else ""))

    in_play: Counter[Currency] = Counter()
    for amounts in money.values():
        in_play.update(amounts)
    by_code = dict(sorted(in_play.items(), key=lambda item: item[0].code))
    return Board(rows, discovered, by_code, Incident.objects.filter(resolved_at=None).count())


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

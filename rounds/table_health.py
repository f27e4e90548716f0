"""Says why a table cannot take bets. The lobby, the staff's pages and the incidents all ask here.

`rounds.betting_window` decides about one round at one moment. This is about what goes on from round to round.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from common.phrases import restore
from rounds import phrases, table_settings
from rounds.models import BlackjackRound, Event, Status, Stream
from rounds.table_kinds import TableKind
from tables import source_health
from tables.conditions import Condition, Kind, has_lasted
from tables.models import Pause, SourceToken, Table
from tables.models.tables import Miss

#: Workers take milliseconds, and the sweeper finds a lost wake-up within two seconds.
BEHIND_AFTER = timedelta(seconds=3)
#: Longer than a round or a change of shoe takes.
QUIET_AFTER = timedelta(minutes=5)


def streams(now: datetime) -> QuerySet[Any]:
    """Select streams with all that `conditions` needs. It reaches history only by index."""
    next_event = Event.objects.filter(source_table=OuterRef("pk"), position=OuterRef("applied") + 1)
    next_round = BlackjackRound.objects.filter(
        source_table=OuterRef("pk"), status=BlackjackRound.Status.WAITING
    ).order_by("pk")
    return (
        Stream.objects.select_related("round", "source_table__inbox", "source_table__table")
        .annotate(
            waiting_since=Coalesce(
                Subquery(next_event.values("arrived_at")), Subquery(next_round.values("arrived_at")[:1])
            ),
            has_token=Exists(SourceToken.live(now).filter(source=OuterRef("source_table__source"))),
        )
        .prefetch_related("source_table__source")
    )


def conditions(stream: Any, pauses: Iterable[Pause], now: datetime) -> Iterator[Condition]:
    """Yield the conditions of one of `streams`, given its table's pauses. Its source can have more."""
    source_table = stream.source_table
    table = getattr(source_table, "table", None)
    if table and stream.waiting_since and not stream.parked_at:
        since = max(stream.waiting_since, table.bound_at)
        if now - since >= BEHIND_AFTER:
            message = phrases.WORKERS_BEHIND()
            yield Condition(Kind.WORKERS_BEHIND, message, None, has_lasted(since, now))
    yield from _obstacles(table, stream, now)
    if _takes_bets(table) and stream.status == "open" and not stream.has_token:
        message = phrases.NO_TOKEN()
        yield Condition(Kind.NO_TOKEN, message, source_table.source)
    for pause in pauses:
        if pause.table_id and not pause.by_id:
            message = phrases.PAUSED(reason=restore(pause.reason, pause.reason_phrase), table=table)
            yield Condition(Kind.TABLE_PAUSED, message, source_table)


def lobby_status(table: Table, stream: Stream, *, paused: bool, now: datetime) -> str:
    """Return the status that players see. It makes no query, since it runs for every event."""
    if paused:
        return "paused"
    if stream.status != "open" and not stream.parked_at:
        return stream.status
    source = stream.source_table.source
    is_blocked = source.skew_ms > source.max_skew_ms or any(_obstacles(table, stream, now))
    return "maintenance" if is_blocked else "open"


def offer(table: Table, stream: Stream) -> tuple[str, bool]:
    """Return the digest of the terms that are on offer now, and whether their side bets have closed."""
    latest = stream.round if stream.round and stream.round.game == table.game else None
    in_play = latest and latest.status in (Status.BETTING, Status.CLOSED) and latest.table_id == table.pk
    digest = (latest and in_play and latest.terms_id) or table.terms_id
    number = latest.number if latest and latest.shoe_id == stream.shoe_id else 0
    return digest, table_settings.for_betting(digest).side_bets_closed(number)


def _takes_bets(table: Table | None) -> bool:
    return table is not None and TableKind.of(table.game) is TableKind.ONLINE_BETS


def _obstacles(table: Table | None, stream: Stream, now: datetime) -> Iterator[Condition]:
    """Yield what stops a stream's bets and can be told from the rows that its lock loads."""
    source_table, inbox = stream.source_table, stream.source_table.inbox
    if stream.parked_at:
        yield Condition(Kind.EVENT_PARKED, phrases.PARKED(), source_table)
    if inbox.stuck_since:
        if inbox.stuck_code == "SEQUENCE_GAP":
            kind, phrase = Kind.SEQUENCE_GAP, phrases.SEQUENCE_GAP
        else:
            kind, phrase = Kind.SEQUENCE_STUCK, phrases.SEQUENCE_STUCK
        message = phrase(seq=inbox.last_seq)
        yield Condition(kind, message, source_table, has_lasted(inbox.stuck_since, now))
    if table and _takes_bets(table) and stream.status == "open":
        if silence := source_health.silence(source_table.source, now):
            yield silence
        round_ = stream.round
        if not (round_ and round_.status == Status.BETTING and round_.cutoff and round_.cutoff > now):
            yield from _obstacles_to_next_round(table, stream, now, is_silent=bool(silence))
        yield from _obstacles_in_settings(table, stream)


def _obstacles_to_next_round(
    table: Table, stream: Stream, now: datetime, *, is_silent: bool
) -> Iterator[Condition]:
    source_table = stream.source_table
    if source_table.game != table.game:
        message = phrases.WRONG_GAME(
            table=table, game=phrases.game(table.game), sent=phrases.game(source_table.game)
        )
        yield Condition(Kind.WRONG_GAME, message, source_table)
    if table.missed == Miss.MARGIN:
        message = phrases.MARGIN_TOO_LONG(why=phrases.MISSES[table.missed](), table=table)
        yield Condition(Kind.MARGIN_TOO_LONG, message, source_table)
    elif table.missed and table.missed_before:
        message = phrases.ROUNDS_MISSED(count=table.missed_before + 1, why=phrases.MISSES[table.missed]())
        yield Condition(Kind.ROUNDS_MISSED, message, source_table)
    last_event_at = source_table.inbox.last_event_at
    if is_silent or source_table.inbox.stuck_since:
        return
    if last_event_at and now - last_event_at >= QUIET_AFTER:
        yield Condition(Kind.TABLE_QUIET, phrases.QUIET(table=table), source_table)
    elif table.round_due_since and now - table.round_due_since >= 2 * QUIET_AFTER:
        yield Condition(Kind.NO_ROUNDS, phrases.NO_ROUNDS(table=table), source_table)


def _obstacles_in_settings(table: Table, stream: Stream) -> Iterator[Condition]:
    digest, side_bets_closed = offer(table, stream)
    if bad := table_settings.for_betting(digest).why_no_bet(side_bets_closed=side_bets_closed):
        message = phrases.SETTINGS_BLOCK_BETS(table=table, setting=bad.name, rule=bad.rule)
        yield Condition(Kind.SETTINGS_BLOCK_BETS, message, stream.source_table)

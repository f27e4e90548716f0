"""Opening and closing a round's betting, and what the passing of time does to a round."""

from datetime import datetime, timedelta

from django.db.models import F, Q

from common import locks
from rounds import betting_window
from rounds.feed import schema
from rounds.locked_stream import LockedStream
from rounds.models import Event, Round, Status, Stream
from tables.models.sources import SILENT_AFTER


def open_betting(
    locked: LockedStream, round_: Round, event: Event, opening: schema.RoundOpen | schema.Snapshot
) -> None:
    """For a new round. Where it may not take bets, it stays closed and is only followed."""
    set_deadline(locked, round_, event, opening)
    table = locked.table
    if (
        event.opens
        and round_.cutoff
        and event.arrived_at < round_.cutoff
        and table
        and table.bound_at
        and table.bound_at <= event.arrived_at
        and not locked.paused
        and locked.stream.status == "open"
        and event.skew_ms <= locked.source.max_skew_ms
    ):
        round_.status, round_.open_position = Status.BETTING, event.position


def set_deadline(
    locked: LockedStream, round_: Round, event: Event, opening: schema.RoundOpen | schema.Snapshot
) -> None:
    countdown = locked.stream.capabilities.get("countdown", True)
    round_.cutoff, round_.cutoff_term = betting_window.deadline(
        event, opening, betting_window.terms_of(round_), countdown=countdown
    )
    await_result(round_, since=max(round_.cutoff, event.arrived_at))


def await_result(round_: Round, *, since: datetime) -> None:
    round_.result_due_at = since + timedelta(seconds=betting_window.terms_of(round_).result_timeout_seconds)


def close(locked: LockedStream, round_: Round | None) -> None:
    """Take no more bets. Those already placed stand."""
    if round_ and round_.status == Status.BETTING:
        locks.rounds([round_.pk])
        round_.status = Status.CLOSED
        await_result(round_, since=min(locked.now, round_.cutoff or locked.now))
        locked.messages.announce("round.close", round_)


def close_if_over(locked: LockedStream) -> None:
    """Close the latest round if it can take no more bets. Bets never wait for this; players' screens do."""
    round_ = locked.stream.round
    if not (round_ and round_.status == Status.BETTING):
        return
    # With events still waiting, one of them may be the reason, or may extend the countdown.
    run_out = locked.is_up_to_date and (
        locked.inbox.open_position != round_.open_position or (round_.cutoff or locked.now) <= locked.now
    )
    silent = locked.source.is_silent(locked.now)
    if silent:
        locked.reporter.incident("SOURCE_SILENT", f"The source fell silent while {round_} was taking bets.")
    if run_out or silent or locked.paused or locked.stream.parked_at:
        close(locked, round_)


def streams_to_close(now: datetime) -> list[int]:
    gate = F("source_table__inbox__open_position")
    streams = Stream.objects.filter(
        Q(round__cutoff__lte=now)
        | Q(source_table__inbox__open_position=None)
        | Q(round__open_position__lt=gate)
        | Q(source_table__source__heard_at__lte=now - SILENT_AFTER),
        round__status=Status.BETTING,
    )
    return list(streams.values_list("pk", flat=True))

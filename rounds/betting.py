"""Opens and closes a round's betting, and sets its cutoff and the time when its result is due."""

from datetime import datetime, timedelta

from common import locks
from rounds import betting_window
from rounds.betting_window import BettingState, Closed
from rounds.feed import schema
from rounds.locked_stream import LockedStream
from rounds.models import Event, Round, Status, Stream


def open_betting(
    locked: LockedStream, round_: Round, event: Event, opening: schema.RoundOpen | schema.Snapshot
) -> None:
    """Set a new round's cutoff and open its betting. If it may not take bets, it stays closed."""
    set_deadline(locked, round_, event, opening)
    table = locked.table
    was_bound = table and table.bound_at and table.bound_at <= event.arrived_at
    stopped = _why_closed_on_arrival(locked, round_, event) & (
        Closed.PAST_CUTOFF | Closed.CLOCK_SKEW | Closed.PAUSED
    )
    if event.opens and was_bound and locked.stream.status == "open" and not stopped:
        round_.status, round_.open_position = Status.BETTING, event.position


def was_betting(locked: LockedStream, round_: Round, event: Event) -> bool:
    """Tell whether the event arrived during the round's countdown, so that it may change the countdown."""
    reasons = _why_closed_on_arrival(locked, round_, event)
    return not reasons & (Closed.NOT_BETTING | Closed.PAST_CUTOFF | Closed.CLOCK_SKEW)


def set_deadline(
    locked: LockedStream, round_: Round, event: Event, opening: schema.RoundOpen | schema.Snapshot
) -> None:
    countdown = locked.stream.capabilities.get("countdown", True)
    round_.cutoff, round_.cutoff_term = betting_window.deadline(
        event, opening, betting_window.terms_of(round_), countdown=countdown
    )
    set_result_due(round_, since=max(round_.cutoff, event.arrived_at))


def set_result_due(round_: Round, *, since: datetime) -> None:
    round_.result_due_at = since + timedelta(seconds=betting_window.terms_of(round_).result_timeout_seconds)


def close(locked: LockedStream, round_: Round | None) -> None:
    """Close a round's betting. The bets already placed stay valid."""
    if round_ and round_.status == Status.BETTING:
        locks.rounds([round_.pk])
        round_.status = Status.CLOSED
        set_result_due(round_, since=min(locked.now, round_.cutoff or locked.now))
        locked.messages.announce("round.close", round_)


def close_if_over(locked: LockedStream) -> None:
    """Close the latest round if it can take no more bets.

    This updates what players see. Bets are refused on time without it.
    """
    round_ = locked.stream.round
    # The next event brings this time too, but finance may settle the round before one comes.
    if round_ and locked.is_up_to_date and locked.inbox.refused_stop_at:
        betting_window.note_stop(round_, locked.inbox.refused_stop_at, in_order=False)
    if not (round_ and round_.status == Status.BETTING):
        return
    reasons = _state(locked, round_).why_closed(locked.now)
    # Clock skew closes nothing, since it can return to normal before the cutoff.
    final = Closed.SOURCE_SILENT | Closed.PAUSED
    if locked.is_up_to_date:  # otherwise a waiting event may be the reason, or may extend the countdown
        final |= Closed.GATE_SHUT | Closed.PAST_CUTOFF
    if reasons & final or locked.stream.parked_at:
        close(locked, round_)


def streams_to_close(now: datetime) -> list[int]:
    """Return the streams that need `close_if_over`. A pause is left out: it closes its rounds itself."""
    columns = {
        "status": "round__status",
        "cutoff": "round__cutoff",
        "open_position": "round__open_position",
        "gate_position": "source_table__inbox__open_position",
        "skew_ms": "source_table__source__skew_ms",
        "max_skew_ms": "source_table__source__max_skew_ms",
        "heard_at": "source_table__source__heard_at",
    }
    streams = Stream.objects.filter(round__status=Status.BETTING).values("pk", *columns.values())
    over = Closed.GATE_SHUT | Closed.PAST_CUTOFF | Closed.SOURCE_SILENT
    return [
        row["pk"]
        for row in streams
        if BettingState(**{name: row[column] for name, column in columns.items()}).why_closed(now) & over
    ]


def _state(locked: LockedStream, round_: Round) -> BettingState:
    return BettingState.of(round_, locked.inbox, locked.source, paused=locked.paused)


def _why_closed_on_arrival(locked: LockedStream, round_: Round, event: Event) -> Closed:
    """Return why the round took no bets when the event arrived, however late the worker is.

    It uses the arrival time and the clock skew that are stored on the event.
    """
    return _state(locked, round_)._replace(skew_ms=event.skew_ms).why_closed(event.arrived_at)

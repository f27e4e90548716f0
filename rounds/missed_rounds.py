"""Notes, on a table's row, why its latest round took no bets and how many did not before it.

Some faults show only in the rounds: each one arrives, and none is ever open. A round that nobody expected
to take bets, as during a pause, is not counted.
"""

from datetime import timedelta

from rounds import betting_window
from rounds.feed import framing, schema
from rounds.locked_stream import LockedStream
from rounds.models import Event, Place, Round
from tables.models.tables import Miss


def note(locked: LockedStream, event: Event) -> None:
    """Take in an event that has just been applied. This makes no query."""
    table, round_ = locked.table, locked.stream.round
    if not (table and table.bound_at and table.bound_at <= event.arrived_at):
        return
    is_open = locked.stream.status == "open"
    is_new = round_ is not None and event.place == Place.LATER and event.round_key == round_.key
    if not is_open:
        table.round_due_since = None
    elif is_new or table.round_due_since is None:
        table.round_due_since = event.arrived_at

    if is_new or (event.type == "round.open" and event.place == Place.EARLIER):
        table.missed_before = table.missed_before + 1 if table.missed else 0
        if locked.paused or not is_open or event.skew_ms > locked.source.max_skew_ms:
            table.missed = ""
        else:
            table.missed = _why_never_open(round_, event) if round_ and is_new else Miss.OUT_OF_ORDER
    elif round_ and round_.open_position and round_.cutoff and round_.cutoff <= round_.created_at:
        table.missed = table.missed or Miss.STOPPED_AT_ONCE


def _why_never_open(round_: Round, first: Event) -> str:
    if round_.open_position:
        return ""
    if round_.cutoff is None:
        return Miss.NO_OPENING
    if round_.cutoff > first.arrived_at:
        return Miss.BARRED
    margin = timedelta(milliseconds=betting_window.terms_of(round_).margin_ms)
    if first.type != "round.open" or round_.cutoff + margin <= first.arrived_at:
        return Miss.LATE
    # A round that was delayed until its last second says nothing against the margin.
    sent_at = first.time(schema.parse(framing.decode(bytes(first.body))).sent_at)
    return Miss.MARGIN if margin >= first.arrived_at - sent_at else Miss.LATE

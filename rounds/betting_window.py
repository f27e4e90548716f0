"""When a round takes bets: its cutoff, and the one Python definition of whether betting is open.

Times are on our clock. `rounds.feed.betting_gate` stops bets before a worker gets here.
"""

from datetime import datetime, timedelta
from enum import Flag, auto
from typing import NamedTuple

from common.leniency import read_time
from rounds import table_settings
from rounds.feed import schema
from rounds.models import Event, Inbox, Round, Status
from rounds.table_settings import TableTerms
from tables.models import Source
from tables.models.sources import is_silent


class Closed(Flag):
    """The reasons why a round takes no bets. With none of them, betting is open."""

    NOT_BETTING = auto()
    GATE_SHUT = auto()
    PAST_CUTOFF = auto()
    CLOCK_SKEW = auto()
    SOURCE_SILENT = auto()
    PAUSED = auto()


class BettingState(NamedTuple):
    """The values that decide whether a round takes bets."""

    status: str
    cutoff: datetime | None
    #: The position of the event that opened the round, and the position that the gate is open for.
    open_position: int | None
    gate_position: int | None
    skew_ms: int
    max_skew_ms: int
    heard_at: datetime | None
    paused: bool = False

    @classmethod
    def of(cls, round_: Round, inbox: Inbox, source: Source, *, paused: bool) -> "BettingState":
        return cls(
            status=round_.status,
            cutoff=round_.cutoff,
            open_position=round_.open_position,
            gate_position=inbox.open_position,
            skew_ms=source.skew_ms,
            max_skew_ms=source.max_skew_ms,
            heard_at=source.heard_at,
            paused=paused,
        )

    def why_closed(self, now: datetime) -> Closed:
        """Return every reason why the round takes no bets at `now`.

        A bet is checked by `open_round` in `settlement/sql/bets.sql`. A test checks that the two agree.
        """
        reasons = Closed(0)
        if self.status != Status.BETTING:
            reasons |= Closed.NOT_BETTING
        if self.open_position is None or self.open_position != self.gate_position:
            reasons |= Closed.GATE_SHUT
        if self.cutoff is None or self.cutoff <= now:
            reasons |= Closed.PAST_CUTOFF
        if self.skew_ms > self.max_skew_ms:
            reasons |= Closed.CLOCK_SKEW
        if is_silent(self.heard_at, now):
            reasons |= Closed.SOURCE_SILENT
        if self.paused:
            reasons |= Closed.PAUSED
        return reasons


class Deadline(NamedTuple):
    cutoff: datetime
    term: Round.Term


def deadline(
    event: Event, opening: schema.RoundOpen | schema.Snapshot, terms: TableTerms, *, countdown: bool
) -> Deadline:
    """Return the cutoff, as far as it can be known when a round opens, and the limit that set it."""
    closes_at = opening.data.closes_at
    if closes_at and (countdown or isinstance(opening, schema.Snapshot)):
        announced = event.on_our_clock(read_time(closes_at)), Round.Term.CLOSES_AT
    else:
        seconds = getattr(opening.data, "bet_seconds", None) or terms.bet_seconds
        announced = event.time(opening.sent_at) + timedelta(seconds=seconds), Round.Term.BET_SECONDS
    longest = event.arrived_at + timedelta(seconds=terms.max_bet_seconds), Round.Term.MAX_BET_SECONDS
    end, term = min(announced, longest)
    return Deadline(_less_margin(end, terms), term)


def note_stop(round_: Round, at: datetime, *, in_order: bool = True) -> datetime | None:
    """Record the time of a stopping event, and move the cutoff back if the event was earlier.

    Bets placed after the new cutoff are then late. A settled round's cutoff cannot change, so for such a
    round this returns the cutoff that it should have had. Otherwise it returns None.

    An event that is not `in_order` moves only the cutoff, because an earlier stop may have been lost.
    """
    terms = terms_of(round_)
    # A time from well before the round shows only that the source's clock has jumped.
    earliest = round_.created_at - timedelta(seconds=terms.max_bet_seconds)
    if round_.stopped_at and not earliest <= at < round_.stopped_at:
        return None
    if in_order:
        round_.stopped_at = at
    cutoff = _less_margin(at, terms)
    if round_.cutoff is None or round_.cutoff <= cutoff:
        return None
    if round_.status == Status.SETTLED:
        return cutoff
    round_.cutoff, round_.cutoff_term = cutoff, Round.Term.STOPPING_EVENT
    return None


def terms_of(round_: Round) -> TableTerms:
    return table_settings.for_betting(round_.terms_id, round_.game)


def _less_margin(end: datetime, terms: TableTerms) -> datetime:
    # Whole milliseconds, so that the cutoff shown to players is exactly the one that is enforced.
    return end - timedelta(milliseconds=terms.margin_ms, microseconds=end.microsecond % 1000)

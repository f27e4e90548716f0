"""When a round stops taking bets. Times are on our clock; `rounds.feed.gate` is the other half."""

from datetime import datetime, timedelta
from typing import NamedTuple

from rounds import table_settings
from rounds.feed import schema
from rounds.models import Event, Round, Status
from rounds.table_settings import TableTerms


class Deadline(NamedTuple):
    cutoff: datetime
    term: Round.Term


def deadline(
    event: Event, opening: schema.RoundOpen | schema.Snapshot, terms: TableTerms, *, countdown: bool
) -> Deadline:
    """The cutoff as far as it can be known when a round opens."""
    closes_at = opening.data.closes_at
    if closes_at and (countdown or isinstance(opening, schema.Snapshot)):
        announced = event.on_our_clock(datetime.fromisoformat(closes_at)), Round.Term.CLOSES_AT
    else:
        seconds = getattr(opening.data, "bet_seconds", None) or terms.bet_seconds
        announced = event.time(opening.sent_at) + timedelta(seconds=seconds), Round.Term.BET_SECONDS
    longest = event.arrived_at + timedelta(seconds=terms.max_bet_seconds), Round.Term.MAX_BET_SECONDS
    end, term = min(announced, longest)
    return Deadline(_less_margin(end, terms), term)


def note_stop(round_: Round, at: datetime) -> datetime | None:
    """A stopping event. The earliest in time can put the cutoff before bets, which are then late.

    Once bets are paid the cutoff is fixed, and this returns the one that the round should have had.
    """
    terms = terms_of(round_)
    # A time from well before the round shows only that the source's clock has jumped.
    earliest = round_.created_at - timedelta(seconds=terms.max_bet_seconds)
    if round_.stopped_at and not earliest <= at < round_.stopped_at:
        return None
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
    # Whole milliseconds, so that the cutoff which players are told is the one that we hold them to.
    return end - timedelta(milliseconds=terms.margin_ms, microseconds=end.microsecond % 1000)

"""Keeps the mispay report's rows consistent with a round's outcome and with finance's rulings."""

from collections import Counter, defaultdict
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from rounds.blackjack.findings import WRONG_PAYOUTS
from rounds.blackjack.outcome import SeatOutcome
from rounds.models import BlackjackFinding, BlackjackRound, SeatPayout

COLUMNS = ("checked", "mispays", "overpaid", "underpaid", "payouts", "payouts_checked")
#: In minor units. More than any real mispay, and small enough that a report's sums fit in 64 bits.
MOST_MISPAID = 10**15


class Key(NamedTuple):
    """A seat, and the unit of its amounts. A revision can change the unit."""

    seat: int
    currency: str
    exponent: int | None


Figures = defaultdict[Key, Counter[str]]


def record(round_: BlackjackRound, *, now: datetime) -> None:
    """Add rows with the differences between what is true of the round now and the sums of its rows."""
    assert round_.table
    recorded, current = _recorded(round_), _current(round_)
    still_mispaid = _mispaid_seats(recorded) & _mispaid_seats(current)
    rows = []
    for key in recorded | current:
        difference = {column: current[key][column] - recorded[key][column] for column in COLUMNS}
        if any(difference.values()):
            restates = key.seat in still_mispaid and difference["mispays"] != 0
            rows.append(
                SeatPayout(
                    table=round_.table, round=round_, at=now, restates=restates, **key._asdict(), **difference
                )
            )
    SeatPayout.objects.bulk_create(rows)


def _recorded(round_: BlackjackRound) -> Figures:
    sums: Figures = defaultdict(Counter)
    for row in round_.payouts.order_by("pk").values(*Key._fields, *COLUMNS):
        key = Key(row["seat"], row["currency"], row["exponent"])
        sums[key].update({column: row[column] for column in COLUMNS})
    return sums


def _current(round_: BlackjackRound) -> Figures:
    assert round_.outcome
    dismissed = round_.findings.filter(
        code__in=WRONG_PAYOUTS, cleared_in=None, ruling=BlackjackFinding.Ruling.DISMISSED
    )
    dismissed_seats = set(dismissed.values_list("seat", flat=True))
    currencies = round_.currencies
    figures: Figures = defaultdict(Counter)
    for seat in round_.outcome.value.seats:
        key = Key(seat.seat, currencies.get(seat.seat) or "", seat.payout.exponent)
        figures[key] = _figures(seat, is_dismissed=seat.seat in dismissed_seats)
    return figures


def _mispaid_seats(figures: Figures) -> set[int]:
    return {key.seat for key, counts in figures.items() if counts["mispays"]}


def _figures(seat: SeatOutcome, *, is_dismissed: bool) -> Counter[str]:
    payout = seat.payout
    if payout.verdict == "unknown":
        return Counter(payouts=1)
    figures = Counter(checked=1)
    if payout.verdict != "match" or _has_won(seat):
        # Without an amount, only the presence of chips was checked.
        figures.update(payouts=1, payouts_checked=int(payout.expected is not None or payout.excess != 0))
    if payout.verdict != "match" and not is_dismissed:
        figures["mispays"] = 1
        figures["overpaid" if payout.excess > 0 else "underpaid"] = min(abs(payout.excess), MOST_MISPAID)
    return figures


def _has_won(seat: SeatOutcome) -> bool:
    results = [*(hand.units for hand in seat.hands), *(bet.units for bet in seat.side_bets)]
    return any(Decimal(units) > 0 for units in results if units)

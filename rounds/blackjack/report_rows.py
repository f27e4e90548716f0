"""Keeps the mispay report's rows consistent with a round's outcome and with finance's rulings."""

from collections import Counter, defaultdict
from datetime import datetime

from rounds.blackjack.findings import WRONG_PAYOUTS
from rounds.blackjack.payout_check import Payout, currency_of
from rounds.models import BlackjackFinding, BlackjackRound, SeatPayout

COLUMNS = ("checked", "mispays", "overpaid", "underpaid")


def record(round_: BlackjackRound, *, now: datetime) -> None:
    """Add a row with the difference for each seat whose figures differ from the sum of its existing rows."""
    assert round_.outcome
    assert round_.table
    recorded: dict[int, Counter[str]] = defaultdict(Counter)
    for row in round_.payouts.values("seat", *COLUMNS):
        recorded[row["seat"]].update({column: row[column] for column in COLUMNS})
    dismissed = round_.findings.filter(
        code__in=WRONG_PAYOUTS, cleared_in=None, ruling=BlackjackFinding.Ruling.DISMISSED
    )
    dismissed_seats = set(dismissed.values_list("seat", flat=True))

    rows = []
    for seat in round_.outcome.value.seats:
        difference = _figures(seat.payout, is_dismissed=seat.seat in dismissed_seats)
        difference.subtract(recorded[seat.seat])
        if any(difference.values()):
            rows.append(
                SeatPayout(
                    table=round_.table,
                    round=round_,
                    seat=seat.seat,
                    at=now,
                    currency=currency_of(round_.message.value.players[seat.seat - 1]) or "",
                    **{column: difference[column] for column in COLUMNS},
                )
            )
    SeatPayout.objects.bulk_create(rows)


def _figures(payout: Payout, *, is_dismissed: bool) -> Counter[str]:
    if payout.verdict == "unknown":
        return Counter()
    if payout.verdict == "match" or is_dismissed:
        return Counter(checked=1)
    return Counter(checked=1, mispays=1, overpaid=max(payout.excess, 0), underpaid=max(-payout.excess, 0))

"""Turns blackjack findings into disputes or incidents, and applies finance's fixes and rulings."""

import math
from datetime import datetime
from fractions import Fraction

from django.utils.translation import gettext as _

from common.errors import Refusal
from common.phrases import LABELLED, Text, columns
from rounds.blackjack import report_rows, revisions
from rounds.blackjack.chips import major_units
from rounds.blackjack.findings import WRONG_PAYOUTS, goes_to_finance
from rounds.blackjack.outcome import SeatOutcome
from rounds.blackjack.revisions import Revised
from rounds.locked_stream import LockedStream, lock_stream
from rounds.models import BlackjackFinding, BlackjackRound
from settlement.disputes import phrases
from settlement.models import Currency, Dispute
from tables.staff_log import Act

#: More than any real table has at stake, and small enough that the sum of a dispute queue fits in 64 bits.
MOST_AT_STAKE = 10**15

Ruling = BlackjackFinding.Ruling


def review_waiting(locked: LockedStream, *, limit: int) -> bool:
    """Calculate the stream's next blackjack outcomes and report their findings.

    Return False if no round was waiting.
    """
    if rounds := revisions.waiting(locked, limit):
        for revised in revisions.calculate_outcomes(locked, rounds):
            route(locked, revised)
    return bool(rounds)


def fix_card(round_: BlackjackRound, *, address: str, label: str, rev: int, act: Act) -> Revised:
    _require_reason(act)
    with lock_stream(round_.source_table_id, now=act.now) as locked:
        revised = revisions.fix_card(locked, round_, address=address, label=label, rev=rev, act=act)
        route(locked, revised)
        return revised


def rule(finding: BlackjackFinding, ruling: Ruling, *, act: Act) -> None:
    """Confirm or dismiss a finding, once.

    A dismissed mispay is removed from the report. The round's outcome does not change.
    """
    _require_reason(act)
    with lock_stream(finding.round.source_table_id, now=act.now):
        finding.refresh_from_db()
        if finding.ruling or finding.cleared_in:
            raise Refusal("ALREADY_DECIDED", _why_decided(finding))
        finding.ruling, finding.ruling_reason = ruling, act.reason
        finding.ruled_by, finding.ruled_at = act.by, act.now
        finding.save(update_fields=["ruling", "ruling_reason", "ruled_by", "ruled_at"])
        if finding.code in WRONG_PAYOUTS:
            report_rows.record(BlackjackRound.objects.get(pk=finding.round_id), now=act.now)
        phrase = phrases.FINDING_CONFIRMED if ruling == Ruling.CONFIRMED else phrases.FINDING_DISMISSED
        _close([finding], phrase(reason=act.reason), act.now)
        target = Dispute.objects.filter(finding=finding).first() or finding.round
        act.log(
            "rule on finding", target, before=columns("finding", finding.as_text()), after={"ruling": ruling}
        )


def staked(round_: BlackjackRound) -> int:
    """Return the stakes on all of a round's hands, in hundredths of a base unit."""
    seats = round_.outcome.value.seats if round_.outcome else []
    return min(sum(_in_hundredths(_stakes(seat), round_, seat) for seat in seats), MOST_AT_STAKE)


def _why_decided(finding: BlackjackFinding) -> str:
    if finding.ruling == Ruling.CONFIRMED:
        return _("This finding has been confirmed.")
    if finding.ruling:
        return _("This finding has been dismissed.")
    return _("This finding has been cleared by rev %(rev)s.") % {"rev": finding.cleared_in}


def route(locked: LockedStream, revised: Revised) -> None:
    """Close the disputes that a revision cleared, and open a dispute or an incident for each new finding."""
    outcome = revised.outcome
    _close(revised.cleared, phrases.FINDING_CLEARED(rev=outcome.rev, reason=outcome.reason), locked.now)
    for finding in revised.raised:
        code = finding.code.upper()
        if not goes_to_finance(finding.code, locked.source.trust) or _is_for_admins(revised, finding):
            message = LABELLED(label=revised.round, text=finding)
            finding.incident = locked.reporter.incident(f"BLACKJACK_{code}", message)
            finding.save(update_fields=["incident"])
            continue
        Dispute.objects.create(
            kind=Dispute.Kind.FINDING,
            source_table=locked.source_table,
            finding=finding,
            code=code,
            **columns("cause", finding.as_text()),
            at_stake=_at_stake(revised, finding),
            opened_at=locked.now,
        )


def _is_for_admins(revised: Revised, finding: BlackjackFinding) -> bool:
    """Tell whether a finding is only about what the camera missed, and gives finance no amount to judge."""
    seat = _seat_of(revised, finding)
    return finding.code == "payout_unchecked" and not (seat and seat.payout.seen)


def _seat_of(revised: Revised, finding: BlackjackFinding) -> SeatOutcome | None:
    return next((each for each in revised.outcome.value.seats if each.seat == finding.seat), None)


def _at_stake(revised: Revised, finding: BlackjackFinding) -> int:
    """Return the amount mispaid or unchecked, or else the seat's stakes, in hundredths of a base unit."""
    seat = _seat_of(revised, finding)
    if seat is None:
        return 0
    minor_units = _stakes(seat)
    if finding.code in WRONG_PAYOUTS:
        minor_units = abs(seat.payout.excess)
    elif finding.code == "payout_unchecked":
        minor_units = seat.payout.seen or 0
    return _in_hundredths(minor_units, revised.round, seat)


def _stakes(seat: SeatOutcome) -> int:
    return sum(hand.stake or 0 for hand in seat.hands)


def _in_hundredths(minor_units: int, round_: BlackjackRound, seat: SeatOutcome) -> int:
    """Convert an amount of a seat's chips to hundredths of a base unit."""
    code = round_.currencies.get(seat.seat)
    if code is None:
        return 0
    amount = Fraction(major_units(minor_units, code, seat.payout.exponent))
    # Chips can be of a currency that no wallet has.
    currency = Currency.objects.filter(code=code).first() or Currency(code=code)
    return min(math.ceil(100 * amount / Fraction(currency.multiplier)), MOST_AT_STAKE)


def _close(findings: list[BlackjackFinding], resolution: Text, now: datetime) -> None:
    Dispute.objects.filter(finding__in=findings, closed_at=None).update(
        closed_at=now, **columns("resolution", resolution)
    )


def _require_reason(act: Act) -> None:
    if not act.reason.strip():
        raise Refusal("REASON_REQUIRED", _("A decision needs a reason."), 400)

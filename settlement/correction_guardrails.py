"""The limits within which a source's correction is applied automatically.

A figure equal to its limit passes.
"""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from common.phrases import Text, number
from rounds.models import Round
from settlement.disputes import phrases
from settlement.models import Correction
from settlement.settle import Preview
from tables.models import Source, Trust


class Guardrails(NamedTuple):
    """A source's correction limits. Each has the name of the Source field that overrides it."""

    correction_window_seconds: int
    correction_money: Decimal
    corrections_per_round: int
    corrections_per_hour: int
    correction_may_overdraw: bool


DEFAULTS: dict[str, Guardrails] = {
    Trust.GUARDED: Guardrails(10 * 60, Decimal("10000.00"), 1, 3, False),
    Trust.TRUSTED: Guardrails(24 * 60 * 60, Decimal("100000.00"), 3, 20, True),
}


def for_source(source: Source) -> Guardrails:
    overrides = {name: value for name in Guardrails._fields if (value := getattr(source, name)) is not None}
    return DEFAULTS[source.trust]._replace(**overrides)


def tripped(source: Source, round_: Round, preview: Preview, now: datetime) -> list[Text]:
    """Describe each guardrail that this correction would exceed, with its figures.

    `now` is when the correction arrived.
    """
    limits = for_source(source)
    since = min(filter(None, [round_.held_at, round_.settled_at]), default=now)
    automatic = Correction.objects.filter(decision=None)
    to_round = automatic.filter(round=round_).count() + 1
    this_hour = automatic.filter(source=source, moved__gt=0, at__gt=now - timedelta(hours=1)).count() + 1

    trips = []
    if (age := (now - since).total_seconds()) > limits.correction_window_seconds:
        trips.append(
            phrases.TOO_LATE(age=number(age, ",.0f"), limit=number(limits.correction_window_seconds))
        )
    if preview.moved > limits.correction_money:
        moved = Decimal(preview.moved_hundredths).scaleb(-2)
        trips.append(phrases.TOO_MUCH_MONEY(moved=number(moved), limit=number(limits.correction_money)))
    if to_round > limits.corrections_per_round:
        trips.append(phrases.TOO_MANY_FOR_ROUND(count=to_round, limit=limits.corrections_per_round))
    if preview.moved and this_hour > limits.corrections_per_hour:
        trips.append(phrases.TOO_MANY_IN_HOUR(count=this_hour, limit=limits.corrections_per_hour))
    if preview.overdrawn_wallets and not limits.correction_may_overdraw:
        trips.append(phrases.OVERDRAWS(count=preview.overdrawn_wallets))
    return trips

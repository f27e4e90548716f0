"""How much money may still be moved with no second person.

The approval threshold counts over a rolling day, both for each proposer and for each player, so a large sum
cannot be moved in small parts. Adjustments, decisions and closed wallet calls count together, whatever their
direction. What a second person approved does not count. All amounts are in base units.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q, Sum

from settlement.models import Account, Adjustment, Cause, Closing, Correction, Currency, Dispute, Entry

WINDOW = timedelta(days=1)


@dataclass(frozen=True)
class Allowance:
    """What has been moved with no second person in the last day: by one proposer, and for each player."""

    by_proposer: Fraction
    by_player: Mapping[int, Fraction]

    @property
    def left_for_proposer(self) -> Fraction:
        return _left(self.by_proposer)

    def left_for(self, player_id: int) -> Fraction:
        """Return the most that the proposer may move alone for this player."""
        return _left(max(self.by_proposer, self.by_player.get(player_id, Fraction(0))))


def lock_proposer(proposer: User) -> None:
    """Make a person's proposals wait for each other. A player's wait for each other at the wallet's lock."""
    User.objects.select_for_update(no_key=True).get(pk=proposer.pk)


def read(proposer_id: int | None, now: datetime) -> Allowance:
    scales = {currency.pk: currency.scale for currency in Currency.objects.all()}
    by_proposer = Fraction(0)
    by_player: dict[int, Fraction] = defaultdict(Fraction)

    alone = Q(second=None, at__gt=now - WINDOW)
    adjustments = Adjustment.objects.filter(alone, state=Adjustment.State.POSTED)
    closings = Closing.objects.filter(alone, state=Closing.State.APPLIED)
    for by, player_id, code, amount in (
        *adjustments.values_list("by", "player", "player__currency", "amount"),
        *closings.values_list("by", "call__player", "call__player__currency", "call__amount"),
    ):
        by_player[player_id] += abs(amount) / scales[code]
        if by == proposer_id:
            by_proposer += abs(amount) / scales[code]

    decided = Correction.objects.filter(decision__isnull=False, decision__second=None, at__gt=now - WINDOW)
    corrections = list(decided.select_related("decision__dispute"))
    for correction in corrections:
        assert correction.decision
        if correction.decision.by_id == proposer_id:
            by_proposer += weight(Fraction(correction.moved, 100), correction.decision.dispute)
    for player_id, code, gain in _gains(corrections):
        by_player[player_id] += abs(gain) / scales[code]
    return Allowance(by_proposer, dict(by_player))


def weight(moved: Fraction, dispute: Dispute) -> Fraction:
    """Return what a decision counts as. A held round's counts at least its stakes, which a void releases."""
    return max(moved, Fraction(dispute.at_stake, 100)) if dispute.kind == Dispute.Kind.HELD else moved


def _gains(corrections: list[Correction]) -> Iterator[tuple[int, str, int]]:
    """Yield what each player gained from the house by each correction, with their currency."""
    moments = {(correction.round_id, correction.at) for correction in corrections}
    entries = Entry.objects.filter(round__in={round_id for round_id, _ in moments}).exclude(
        cause=Cause.GOODWILL
    )
    paid = Sum("amount", filter=Q(from_account=Account.HOUSE), default=0)
    taken = Sum("amount", filter=Q(to_account=Account.HOUSE), default=0)
    gains = entries.values_list("round", "created_at", "player", "currency").annotate(gain=paid - taken)
    for round_id, at, player_id, code, gain in gains:
        if (round_id, at) in moments:
            yield player_id, code, int(gain)


def _left(used: Fraction) -> Fraction:
    return max(Fraction(settings.APPROVAL_THRESHOLD) - used, Fraction(0))

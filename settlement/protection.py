"""A player's own limits."""

from datetime import datetime, timedelta

from django.db.models import F, Q, Sum
from django.db.models.functions import Coalesce

from settlement.models import Bet, Limit
from tables.problems import Refusal

#: Periods roll, so that a limit cannot be spent twice around a midnight.
PERIODS: dict[str, timedelta] = {
    Limit.Period.DAY: timedelta(days=1),
    Limit.Period.WEEK: timedelta(days=7),
    Limit.Period.MONTH: timedelta(days=30),
}


def used(limit: Limit, now: datetime) -> int:
    """An open bet counts as losing all that it holds. A refunded one does not count."""
    bets = Bet.objects.filter(player_id=limit.player_id, placed_at__gt=now - PERIODS[limit.period])
    if limit.kind == Limit.Kind.STAKE:
        total = Sum("stake", filter=~Q(status=Bet.Status.REFUNDED), default=0)
    else:
        total = Sum(F("held") - Coalesce("returned", 0), default=0)
    return int(bets.aggregate(total=total)["total"])


def check(player_id: int, *, stake: int, held: int, now: datetime) -> None:
    """Call it with the wallet locked, so that no other slip can slip in beside this one."""
    for limit in Limit.objects.filter(player_id=player_id):
        more = stake if limit.kind == Limit.Kind.STAKE else held
        if limit.amount is not None and (left := limit.amount - used(limit, now)) < more:
            raise Refusal("LIMIT_REACHED", f"Your {limit} has {max(left, 0)} left.", 422)

"""An operator's feed of bets: each bet as it was placed, and again after every change."""

from django.db.models import Max

from settlement import cursors
from settlement.models import BetChange


def follow(operator_id: int, *, after: int, limit: int) -> cursors.Batch[BetChange]:
    """Return the next changes of an operator's bets, oldest first."""
    theirs = BetChange.objects.filter(operator=operator_id)
    cursors.require_kept(theirs, after)
    highest = theirs.aggregate(highest=Max("pk", default=0))["highest"]
    rows = theirs.select_related("bet__player").prefetch_related("bet__round__table")
    return cursors.read(rows, after=after, up_to=highest, limit=limit)

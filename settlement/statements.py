"""Reads wallet movements from the ledger, for a player's statement or an operator's own accounting."""

from collections.abc import Iterable

from django.db.models import Max, QuerySet

from settlement import cursors
from settlement.models import Entry, Transfer

#: One call scans at most this many ledger ids, even if few of the rows are the operator's.
MAX_SPAN = 200_000


def movements() -> QuerySet[Entry]:
    return Entry.objects.filter(balance_after__isnull=False).prefetch_related("round__table")


def follow(operator_id: int, *, after: int, limit: int) -> cursors.Batch[Entry]:
    """Return an operator's next movements, oldest first. No new row can appear at or below the cursor."""
    ledger = Entry.objects.all()
    cursors.require_kept(ledger, after)
    highest = ledger.aggregate(highest=Max("pk", default=0))["highest"]
    theirs = movements().filter(player__operator=operator_id).select_related("player")
    up_to = highest
    if highest - after > MAX_SPAN:  # counted from the next row, to step over the ids that a restore skipped
        first = cursors.next_id(ledger, after=after) or highest
        up_to = cursors.last_id(ledger, up_to=first + MAX_SPAN - 1)
    batch = cursors.read(theirs, after=after, up_to=up_to, limit=limit)
    return batch._replace(has_more=batch.cursor < highest)


def transfer_keys(entries: Iterable[Entry]) -> dict[int | None, str]:
    """Return the idempotency keys of the transfers among these rows, by `transfer_id`."""
    ids = [entry.transfer_id for entry in entries if entry.transfer_id]
    return {pk: transfer.key for pk, transfer in Transfer.objects.in_bulk(ids).items()}

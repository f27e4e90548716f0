"""Reading the ledger's wallet movements back, for a player or for an operator's own books."""

import time
from typing import NamedTuple

from django.db import connection
from django.db.models import Max, QuerySet

from settlement import sql
from settlement.models import Entry

WAIT_S = 1.0
POLL_S = 0.005
#: One call looks through no more of the ledger than this, however little of it is the operator's.
MAX_SPAN = 200_000


class Batch(NamedTuple):
    entries: list[Entry]
    cursor: int
    has_more: bool


def movements() -> QuerySet[Entry]:
    return Entry.objects.filter(balance_after__isnull=False).prefetch_related("round__table")


def follow(operator_id: int, *, after: int, limit: int) -> Batch:
    """An operator's next movements, oldest first. No row can ever turn up at or below the cursor."""
    highest = Entry.objects.aggregate(highest=Max("pk", default=0))["highest"]
    if highest <= after or not _writers_have_finished():
        return Batch([], after, has_more=False)
    end = min(highest, after + MAX_SPAN)
    theirs = movements().filter(player__operator=operator_id, pk__gt=after, pk__lte=end)
    entries = list(theirs.select_related("player").order_by("pk")[: limit + 1])
    if len(entries) > limit:
        return Batch(entries[:limit], entries[limit - 1].pk, has_more=True)
    return Batch(entries, end, has_more=end < highest)


def _writers_have_finished() -> bool:
    """Wait for whoever is writing to the ledger at this moment, and not for those who start later.

    Ids are drawn in order but committed in any. Only these writers can hold one below an id already seen.
    """
    if connection.vendor != "postgresql":
        return True  # SQLite has one writer at a time
    deadline_s = time.monotonic() + WAIT_S
    writers = set(sql.run("read_ledger_writers"))
    while writers and time.monotonic() < deadline_s:
        time.sleep(POLL_S)
        writers &= set(sql.run("read_ledger_writers"))
    return not writers

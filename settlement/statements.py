"""Reads wallet movements from the ledger, for a player's statement or an operator's own accounting."""

import time
from typing import NamedTuple

from django.db import connection
from django.db.models import Max, QuerySet

from settlement import sql
from settlement.models import Entry

WAIT_S = 1.0
POLL_S = 0.005
#: One call scans at most this many ledger ids, even if few of the rows are the operator's.
MAX_SPAN = 200_000


class Batch(NamedTuple):
    entries: list[Entry]
    cursor: int
    has_more: bool


def movements() -> QuerySet[Entry]:
    return Entry.objects.filter(balance_after__isnull=False).prefetch_related("round__table")


def follow(operator_id: int, *, after: int, limit: int) -> Batch:
    """Return an operator's next movements, oldest first. No new row can appear at or below the cursor."""
    highest = Entry.objects.aggregate(highest=Max("pk", default=0))["highest"]
    if highest <= after or not _writers_have_finished():
        return Batch([], after, has_more=False)
    end = min(highest, after + MAX_SPAN)
    operator_entries = movements().filter(player__operator=operator_id, pk__gt=after, pk__lte=end)
    entries = list(operator_entries.select_related("player").order_by("pk")[: limit + 1])
    if len(entries) > limit:
        return Batch(entries[:limit], entries[limit - 1].pk, has_more=True)
    return Batch(entries, end, has_more=end < highest)


def _writers_have_finished() -> bool:
    """Wait for the transactions that are writing to the ledger now, and tell whether they all finished.

    Ids are assigned in order, but can be committed in any order. Only these writers can have an id below one
    already seen, so there is no need to wait for those that start later.
    """
    if connection.vendor != "postgresql":
        return True  # SQLite has one writer at a time
    deadline_s = time.monotonic() + WAIT_S
    writers = set(sql.run("read_ledger_writers"))
    while writers and time.monotonic() < deadline_s:
        time.sleep(POLL_S)
        writers &= set(sql.run("read_ledger_writers"))
    return not writers

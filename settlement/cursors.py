"""Reads an append-only table in order of id, with a cursor that never passes a row that is yet to commit."""

import time
from typing import Generic, NamedTuple, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

from settlement import sql

M = TypeVar("M", bound=Model)

WAIT_S = 1.0
POLL_S = 0.005


class Batch(NamedTuple, Generic[M]):
    entries: list[M]
    cursor: int
    has_more: bool


def read(rows: QuerySet[M], *, after: int, up_to: int, limit: int) -> Batch[M]:
    """Return the rows with ids above `after`, oldest first. No new row can appear at or below the cursor.

    `up_to` must not be above an id that the caller has already seen in the table.
    """
    if up_to <= after:
        return Batch([], after, has_more=False)
    if not _writers_have_finished(rows.model._meta.db_table):
        return Batch([], after, has_more=True)
    found = list(rows.filter(pk__gt=after, pk__lte=up_to).order_by("pk")[: limit + 1])
    if len(found) > limit:
        return Batch(found[:limit], found[limit - 1].pk, has_more=True)
    return Batch(found, up_to, has_more=False)


def _writers_have_finished(table: str) -> bool:
    """Wait for the transactions that are writing to a table now, and tell whether they all finished.

    Ids are assigned in order, but can be committed in any order. Only these writers can have an id below one
    already seen, so there is no need to wait for those that start later.
    """
    if connection.vendor != "postgresql":
        return True  # SQLite has one writer at a time
    deadline_s = time.monotonic() + WAIT_S
    writers = set(sql.run("read_writers", table=table))
    while writers and time.monotonic() < deadline_s:
        time.sleep(POLL_S)
        writers &= set(sql.run("read_writers", table=table))
    return not writers

"""Reads an append-only table in order of id, with a cursor that never passes a row that is yet to commit."""

import time
from typing import Generic, NamedTuple, TypeVar

from django.db import connection
from django.db.models import Max, Min, Model, QuerySet

from common.errors import Refusal
from common.origin import ID_GAP
from settlement import sql

M = TypeVar("M", bound=Model)

WAIT_S = 1.0
POLL_S = 0.005


class Batch(NamedTuple, Generic[M]):
    entries: list[M]
    cursor: int
    has_more: bool


class CursorLost(Refusal):
    """A cursor names a row that a restore has lost."""

    def __init__(self, restart_after: int) -> None:
        detail = (
            "The database was restored, and has lost the row at this cursor. "
            f"Set aside what you read after {restart_after}, and go on with after={restart_after}."
        )
        super().__init__("CURSOR_LOST", detail)
        self.restart_after = restart_after

    def as_problem(self) -> dict[str, str | int]:
        return super().as_problem() | {"restart_after": self.restart_after}


def last_id(rows: QuerySet[M], *, up_to: int) -> int:
    return rows.filter(pk__lte=up_to).aggregate(last=Max("pk", default=0))["last"] or 0


def next_id(rows: QuerySet[M], *, after: int) -> int | None:
    found: int | None = rows.filter(pk__gt=after).aggregate(next=Min("pk"))["next"]
    return found


def require_kept(rows: QuerySet[M], cursor: int) -> None:
    """Refuse a cursor past the last row, or in the gap that a restore leaves (`cutcard.ops.copies`).

    `rows` are those that cursors are taken from. An index must give them in order of id.
    """
    if cursor and (last := last_id(rows, up_to=cursor)) != cursor:
        following = next_id(rows, after=cursor)
        if following is None or following - last > ID_GAP:
            raise CursorLost(last)


def read(rows: QuerySet[M], *, after: int, up_to: int, limit: int) -> Batch[M]:
    """Return the rows with ids above `after`, oldest first. No new row can appear at or below the cursor.

    `up_to` must be an id that the caller has already seen in the table. Call `require_kept` first.
    """
    if up_to <= after:
        return Batch([], after, has_more=False)
    if not writers_have_finished(rows.model._meta.db_table):
        return Batch([], after, has_more=True)
    found = list(rows.filter(pk__gt=after, pk__lte=up_to).order_by("pk")[: limit + 1])
    if len(found) > limit:
        return Batch(found[:limit], found[limit - 1].pk, has_more=True)
    return Batch(found, up_to, has_more=False)


def writers_have_finished(table: str) -> bool:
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

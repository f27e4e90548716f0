"""Paging by id. It counts nothing, and the millionth row is as cheap to reach as the first."""

import re
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

CURSOR = "before"
PAGE_SIZE = 50
#: An id as a query gives it. Longer ones would not fit the database's integers.
ROW_ID = re.compile("[0-9]{1,18}")


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    #: Query strings, or None where there is no such other page.
    newest: str | None
    older: str | None


def newest_first(
    request: HttpRequest,
    rows: QuerySet[Any],
    *,
    size: int = PAGE_SIZE,
    cursor: str = CURSOR,
    key: str = "pk",
    group: str = "",
) -> Page:
    """Return one page of `rows`, ordered by the unique integer `key`.

    Two lists on the same page each need their own `cursor` name. `group` names a column that is the same in
    every row, and that comes before `key` in the index to be read.
    """
    query = request.GET.copy()
    before = query.pop(cursor, [""])[-1]
    newest = older = None
    if ROW_ID.fullmatch(before):
        rows = rows.filter(**{f"{key}__lt": int(before)})
        newest = f"?{query.urlencode()}"
    found = list(rows.order_by(*(f"-{name}" for name in (group, key) if name))[: size + 1])
    if len(found) > size:
        query[cursor] = str(getattr(found[size - 1], key))
        older = f"?{query.urlencode()}"
    return Page(found[:size], newest, older)

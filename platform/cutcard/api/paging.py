"""Cursor pagination, newest first.

A cursor is the id of the last row returned, so a late page is as fast as the first.
"""

from collections.abc import Callable
from typing import TypeVar

from django.db.models import Model, QuerySet, Subquery
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from common.errors import Refusal
from cutcard.api import parsing
from cutcard.api.responses import Page
from settlement import cursors

M = TypeVar("M", bound=Model)
T = TypeVar("T")

DEFAULT_LIMIT = 100
MAX_LIMIT = 1000


def limit(request: Request) -> int:
    return parsing.number(request, "limit", least=1, most=MAX_LIMIT) or DEFAULT_LIMIT


def link(request: Request, name: str, value: int) -> str:
    return replace_query_param(request.build_absolute_uri(), name, value)


def page(
    request: Request,
    rows: QuerySet[M],
    view: Callable[[M], T],
    *,
    by: str | None = None,
    cursor_among: QuerySet[M] | None = None,
) -> Page[T]:
    """Return one page of `rows`, in descending order of id.

    With `by`, order by that field first. Use it where the index is on that field. If a row can leave
    `rows` between two pages, `cursor_among` must still hold it.
    """
    size, cursor = limit(request), parsing.number(request, "cursor")
    if cursor is not None and by:
        edge = Subquery((rows if cursor_among is None else cursor_among).filter(pk=cursor).values(by))
        rows = rows.filter(**{f"{by}__lte": edge}).exclude(**{by: edge, "pk__gte": cursor})
    elif cursor is not None:
        rows = rows.filter(pk__lt=cursor)
    found = list(rows.order_by(*([f"-{by}"] if by else []), "-pk")[: size + 1])
    if cursor and by and not found:  # as it is when the cursor's row is gone
        _require_kept(rows.model, cursor)
    more = link(request, "cursor", found[size - 1].pk) if len(found) > size else None
    return Page([view(row) for row in found[:size]], more)


def _require_kept(model: type[Model], cursor: int) -> None:
    try:
        cursors.require_kept(model._default_manager.all(), cursor)
    except cursors.CursorLost as lost:
        detail = "The database was restored, and has lost the row at this cursor. Start from the first page."
        raise Refusal(lost.code, detail) from None

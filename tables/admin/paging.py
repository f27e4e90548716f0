"""Paging by id. It counts nothing, and the millionth row is as cheap to reach as the first."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.views import ChangeList

CURSOR = "before"


@dataclass(frozen=True)
class Page:
    template_name: ClassVar[str] = "admin/shared/pager.html"

    rows: list[Any]
    #: Query strings, or None where there is no such other page.
    newest: str | None
    older: str | None


def newest_first(
    request: HttpRequest, rows: QuerySet[Any], *, size: int = 50, cursor: str = CURSOR, key: str = "pk"
) -> Page:
    """One page of `rows` by a unique whole number, `key`. Two lists on a page need a `cursor` name each."""
    query = request.GET.copy()
    before = query.pop(cursor, [""])[-1]
    newest = older = None
    if re.fullmatch(r"[0-9]{1,18}", before):
        rows = rows.filter(**{f"{key}__lt": int(before)})
        newest = f"?{query.urlencode()}"
    found = list(rows.order_by(f"-{key}")[: size + 1])
    if len(found) > size:
        query[cursor] = str(getattr(found[size - 1], key))
        older = f"?{query.urlencode()}"
    return Page(found[:size], newest, older)


class NewestFirstList(ChangeList):
    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> Any:
        # The cursor is no filter, and a link that changes the filters starts again from the newest.
        self.params.pop(CURSOR, None)
        self.filter_params.pop(CURSOR, None)
        return super().get_queryset(request, exclude_parameters)

    def get_results(self, request: HttpRequest) -> None:
        self.paginator = newest_first(request, self.queryset, size=self.list_per_page)
        self.result_list = self.paginator.rows
        self.result_count = self.full_result_count = len(self.result_list)
        self.show_admin_actions = True
        self.show_full_result_count = self.can_show_all = self.multi_page = False

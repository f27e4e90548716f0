"""Columns and filters for Django's stock list page."""

from collections.abc import Callable, Iterator
from typing import Any

from django.contrib import admin
from django.db.models import F
from django.utils.html import format_html
from django_stubs_ext import StrOrPromise


def column(
    heading: StrOrPromise, cell: Callable[[Any], object], sort: str = "", *, style: str = "text"
) -> Any:
    """Return an entry for `list_display`. `cell` takes a row, and `sort` names the field to sort by.

    The styles are text, wide (long text that wraps) and number (aligned right).
    """

    # PostgreSQL and SQLite sort nulls at opposite ends unless they are told.
    @admin.display(description=heading, ordering=F(sort).asc(nulls_first=True) if sort else None)
    def show(row: Any) -> str:
        return format_html("<div>{}</div>", cell(row))

    show.__name__ = style  # Django makes the column's CSS classes from it
    return show


def strong(text: object) -> str:
    return format_html('<span class="cc-strong">{}</span>', text)


def with_note(text: object, note: object) -> str:
    """Return a cell with a second line in small type."""
    return format_html('{}<div class="cc-help cc-lines">{}</div>', text, note or "")


class Tabs(admin.SimpleListFilter):
    """Two tabs: the rows whose `field` is null, and (with the parameter, even if empty) the others."""

    field: str
    labels: tuple[StrOrPromise, StrOrPromise]

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, StrOrPromise]]:
        return [("", self.labels[1])]

    def queryset(self, request: Any, queryset: Any) -> Any:
        return queryset.filter(**{f"{self.field}__isnull": self.value() is None})

    def choices(self, changelist: Any) -> Iterator[Any]:
        current = None if self.value() is None else ""
        for label, value in zip(self.labels, (None, ""), strict=True):
            # The two tabs have different columns, so a sort order is not carried over.
            query = changelist.get_query_string({self.parameter_name: value, "o": None})
            yield {"display": label, "query_string": query, "selected": value == current}

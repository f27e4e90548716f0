"""A model whose list, page and operations are all written by hand, and that has no generic form."""

import re
from collections.abc import Callable
from typing import Any, ClassVar

from django.contrib.admin import ModelAdmin
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from cutcard.backoffice.kit.pages import require
from tables.models import StaffAction


def url_of(row: Model, view: str = "change") -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_{view}", args=[row.pk])


def selected_ids(request: HttpRequest, name: str) -> list[int]:
    """The ids of the rows that were selected in a list."""
    return [int(id_) for id_ in request.GET.getlist(name) if re.fullmatch("[0-9]{1,18}", id_)]


def history_of(row: Model) -> QuerySet[StaffAction]:
    """The latest that staff have done to it."""
    done = StaffAction.objects.filter(target_type=row._meta.label_lower, target_id=str(row.pk))
    return done.select_related("by").order_by("-pk")[:8]


class BackOfficeAdmin(ModelAdmin[Any]):
    """Every view needs the permission to view the model. An operation asks for its own on top."""

    #: Methods that take a request, at `<name>/`.
    views: ClassVar[tuple[str, ...]] = ()
    #: Methods that take a request and a row, at `<id>/<name>/`.
    row_views: ClassVar[tuple[str, ...]] = ()
    row_route: ClassVar[str] = "<int:pk>"

    def listing(self, request: HttpRequest) -> HttpResponse:
        raise NotImplementedError

    def detail(self, request: HttpRequest, row: Any, /) -> HttpResponse:
        raise NotImplementedError

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def get_urls(self) -> list[Any]:
        routes = [
            ("", "changelist", require_safe(self.listing)),
            (f"{self.row_route}/change/", "change", require_safe(self.detail)),
            *((f"{name.replace('_', '-')}/", name, getattr(self, name)) for name in self.views),
            *(
                (f"{self.row_route}/{name.replace('_', '-')}/", name, getattr(self, name))
                for name in self.row_views
            ),
        ]
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        return [path(route, self._door(view), name=f"{prefix}_{name}") for route, name, view in routes]

    def _door(self, view: Callable[..., HttpResponse]) -> Callable[..., Any]:
        def door(request: HttpRequest, pk: int | None = None) -> HttpResponse:
            require(request, f"{self.opts.app_label}.view_{self.opts.model_name}")
            if pk is None:
                return view(request)
            return view(request, get_object_or_404(self.get_queryset(request), pk=pk))

        return self.admin_site.admin_view(door)

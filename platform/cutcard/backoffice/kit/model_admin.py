"""The base class of every model's pages: a list, a page for each row, and actions. No generic form."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, ClassVar, NamedTuple

from django.contrib.admin import ShowFacets
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import get_fields_from_path
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBadRequest,
    HttpResponseNotAllowed,
    HttpResponseRedirect,
)
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe
from django_stubs_ext import StrOrPromise
from unfold.admin import ModelAdmin

from common import locks
from cutcard.backoffice.kit.lists import Tabs
from cutcard.backoffice.kit.pages import require
from cutcard.backoffice.kit.paging import ROW_ID
from tables.models import StaffAction
from tables.staff_log import logged_about


class Button(NamedTuple):
    """A link above a list, for those who have the permission."""

    text: StrOrPromise
    url_name: str
    permission: str


class Empty(NamedTuple):
    """What a list says when it has no rows."""

    icon: str  # a Material Symbol
    heading: StrOrPromise
    text: StrOrPromise = ""


def url_of(row: Model, view: str = "change") -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_{view}", args=[row.pk])


def selected_ids(request: HttpRequest, name: str) -> list[int]:
    """Return the ids of the rows that were selected in a list."""
    return [int(id_) for id_ in request.GET.getlist(name) if ROW_ID.fullmatch(id_)]


def redirect_with_ids(url_name: str, name: str, rows: QuerySet[Any]) -> HttpResponse:
    """Send a list's selected rows to an action's page, which reads them with `selected_ids`."""
    return HttpResponseRedirect(reverse(url_name, query=[(name, row.pk) for row in rows]))


def history_of(row: Model) -> QuerySet[StaffAction]:
    """Return the staff log's latest entries about a row."""
    return logged_about(row)[:8]


class BackOfficeAdmin(ModelAdmin):  # type: ignore[misc]
    """A model's pages. Each needs the permission to view the model, and an action needs its own too.

    The list is Django's stock one. A table that grows without end overrides `listing` and uses `paging`,
    because the stock list counts its rows and reaches a page by OFFSET.
    """

    #: Methods that take a request, at `<name>/`.
    views: ClassVar[tuple[str, ...]] = ()
    #: Methods that take a request and a row, at `<id>/<name>/`.
    row_views: ClassVar[tuple[str, ...]] = ()
    row_route: ClassVar[str] = "<int:pk>"
    #: Those of both that check stored values and then write. Their posts run one at a time, each in a
    #: transaction, so none may be slow or call another system.
    edit_views: ClassVar[tuple[str, ...]] = ()

    title: StrOrPromise
    lede: StrOrPromise
    button: Button | None = None
    empty = Empty("inbox", _("Nothing here yet"))

    change_list_template = "backoffice/kit/list.html"
    list_display_links = None
    list_max_show_all = 0
    list_disable_select_all = True
    show_full_result_count = False
    show_facets = ShowFacets.NEVER

    def listing(self, request: HttpRequest) -> HttpResponse:
        """Show the stock list. Parameters that it does not know are dropped, so old bookmarks open."""
        if request.method not in ("GET", "HEAD") and not self.get_actions(request):
            return HttpResponseNotAllowed(["GET", "HEAD"])
        if not all(map(ROW_ID.fullmatch, request.POST.getlist(ACTION_CHECKBOX_NAME))):
            return HttpResponseBadRequest()
        query = request.GET = request.GET.copy()  # type: ignore[assignment]
        for name, value in query.dict().items():
            if name in ("q", "o", "p") or self.lookup_allowed(name, value, request):
                query[name] = _safe_for_sql(str(value))
            else:
                del query[name]
        response: Any = self.changelist_view(request, {"title": self.title})
        if context := getattr(response, "context_data", None):
            changelist = context["cl"]
            changelist.full_result_count = changelist.result_count  # or the theme always offers "Show all"
            context |= self._list_context(request, changelist)
        return response  # type: ignore[no-any-return]

    def _list_context(self, request: HttpRequest, changelist: Any) -> dict[str, Any]:
        tabs = next((each for each in changelist.filter_specs if isinstance(each, Tabs)), None)
        narrowed = changelist.query or set(changelist.get_filters_params()) - {tabs and tabs.parameter_name}
        return {
            "button": self.button if self.button and request.user.has_perm(self.button.permission) else None,
            "tabs": list(tabs.choices(changelist)) if tabs else [],
            "empty": Empty("search_off", _("Nothing matches")) if narrowed else self.get_empty(request),
        }

    def get_empty(self, request: HttpRequest) -> Empty:
        return self.empty

    def get_sortable_by(self, request: HttpRequest) -> None:
        """Let every column that names a field to sort by be sorted."""

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        # Django's autocomplete view comes here too, without passing through `listing`.
        return super().get_search_results(request, queryset, _safe_for_sql(search_term))

    def lookup_allowed(self, lookup: str, value: object, request: HttpRequest | None = None) -> bool:
        """Allow only `list_filter`'s parameters. Django allows any field, so secrets could be guessed."""
        allowed = set()
        for each in self.list_filter:
            if not isinstance(each, str):
                allowed.add(each.parameter_name)
            elif get_fields_from_path(self.model, each)[-1].is_relation:
                allowed |= {f"{each}__id__exact", f"{each}__isnull"}
            else:
                allowed.add(f"{each}__exact")
        return lookup in allowed

    def get_row(self, request: HttpRequest, pk: Any) -> Any:
        return get_object_or_404(self.get_queryset(request), pk=pk)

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
            ("", "changelist", self.listing if self.actions else require_safe(self.listing)),
            (f"{self.row_route}/change/", "change", require_safe(self.detail)),
            *((f"{name.replace('_', '-')}/", name, getattr(self, name)) for name in self.views),
            *(
                (f"{self.row_route}/{name.replace('_', '-')}/", name, getattr(self, name))
                for name in self.row_views
            ),
        ]
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        return [
            path(route, self._protect(view, edits=name in self.edit_views), name=f"{prefix}_{name}")
            for route, name, view in routes
        ]

    def _protect(self, view: Callable[..., HttpResponse], *, edits: bool) -> Callable[..., Any]:
        def protected(request: HttpRequest, pk: int | None = None) -> HttpResponse:
            require(request, f"{self.opts.app_label}.view_{self.opts.model_name}")
            with ExitStack() as stack:
                if edits and request.method == "POST":
                    stack.enter_context(transaction.atomic())
                    locks.staff_edit()
                if pk is None:
                    return view(request)
                return view(request, self.get_row(request, pk))

        return self.admin_site.admin_view(protected)  # type: ignore[no-any-return]


def _safe_for_sql(text: str) -> str:
    """Replace NUL, which PostgreSQL refuses, and cut text that would make too long a query for SQLite."""
    return text[:255].replace("\0", "\ufffd")

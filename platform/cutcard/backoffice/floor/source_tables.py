from collections.abc import Iterator
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from cutcard.backoffice.floor import board_state, pausing
from cutcard.backoffice.floor.bind_form import MOST_AT_ONCE, BindForm
from cutcard.backoffice.floor.game_filter import GameFilter
from cutcard.backoffice.floor.recent_rounds import last_rounds
from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.lists import Tabs, column, with_note
from cutcard.backoffice.kit.model_admin import (
    BackOfficeAdmin,
    Empty,
    history_of,
    redirect_with_ids,
    selected_ids,
    url_of,
)
from cutcard.backoffice.kit.pages import page, require
from cutcard.backoffice.kit.paging import newest_first
from cutcard.backoffice.kit.templatetags.backoffice import NOTHING, ago, link_for
from cutcard.backoffice.kit.templatetags.round_parts import game_label
from rounds import crashing_events, retirement, timeline
from rounds.feed import inbox
from tables.conditions import Kind
from tables.models import SourceTable
from tables.staff_log import Act

BIND = "admin:tables_sourcetable_bind"
PUT_AWAY = "dismissed"
CHANGE = "tables.change_sourcetable"


class BoundTabs(Tabs):
    title = "state"
    parameter_name = "bound"
    field = "table"
    labels = ("Discovered", "Bound")

    def queryset(self, request: Any, queryset: Any) -> Any:
        put_away = Q(dismissed_at__isnull=False) | Q(source__retired_at__isnull=False)
        if self.value() == PUT_AWAY:
            return queryset.filter(put_away)
        return super().queryset(request, queryset).exclude(put_away)

    def choices(self, changelist: Any) -> Iterator[Any]:
        is_here = self.value() == PUT_AWAY
        for tab in super().choices(changelist):
            yield tab | {"selected": tab["selected"] and not is_here}
        query = changelist.get_query_string({self.parameter_name: PUT_AWAY, "o": None})
        yield {"display": "Dismissed", "query_string": query, "selected": is_here}


@admin.register(SourceTable)
class SourceTableAdmin(BackOfficeAdmin):
    views = ("bind",)
    row_views = ("restart", "retry", "dismiss", "bring_back")
    edit_views = ("bind",)

    title = "Source tables"
    lede = "Tables as their sources name them. One takes no bets until it is bound."
    ordering = ("-pk",)
    search_fields = ("name", "stream__name", "source__name")
    search_help_text = "Name or source"
    list_filter = (BoundTabs, GameFilter, "source")
    list_per_page = MOST_AT_ONCE
    actions = ("bind_selected",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[SourceTable]:
        return SourceTable.objects.select_related("source", "table", "stream", "inbox")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        def capabilities(row: SourceTable) -> str:
            return render_to_string(
                "backoffice/floor/capabilities.html", {"capabilities": row.stream.capabilities}
            )

        columns = [
            column(
                "Source table",
                lambda row: with_note(link_for(request, row), row.stream.name),
                "name",
                style="wide",
            ),
            column("Game", lambda row: game_label(row.game), "game"),
            column("Capabilities", capabilities),
            column(
                "Video", lambda row: ", ".join(v["protocol"].upper() for v in row.stream.video) or NOTHING
            ),
            column("Last event", lambda row: ago(row.inbox.last_event_at), "inbox__last_event_at"),
        ]
        if request.GET.get("bound") == PUT_AWAY:
            columns.append(
                column("Why", lambda row: "Source retired" if row.source.retired_at else "Dismissed")
            )
        elif "bound" in request.GET:
            columns.append(column("Table", lambda row: link_for(request, row.table), "table__code"))
        elif self.has_bind_permission(request):
            button = '<a class="cc-button cc-small" href="{}?source_table={}">Bind</a>'
            columns.append(column("", lambda row: format_html(button, reverse(BIND), row.pk), style="number"))
        return columns

    def get_empty(self, request: HttpRequest) -> Empty:
        if request.GET.get("bound") == PUT_AWAY:
            return Empty("cable", "Nothing has been dismissed")
        return Empty(
            "cable", "Nothing is bound" if "bound" in request.GET else "Nothing is waiting to be bound"
        )

    def has_bind_permission(self, request: HttpRequest) -> bool:
        return "bound" not in request.GET and request.user.has_perm("tables.change_table")

    @admin.action(description="Bind selected", permissions=["bind"])
    def bind_selected(self, request: HttpRequest, rows: QuerySet[SourceTable]) -> HttpResponse:
        return redirect_with_ids(BIND, "source_table", rows)

    def detail(self, request: HttpRequest, source_table: SourceTable) -> HttpResponse:
        events = newest_first(request, source_table.events.all(), size=20, key="position")
        incidents = source_table.source.incidents.filter(resolved_at=None).order_by("-last_at")
        row = board_state.rows_by_stream(timezone.now(), pk=source_table.pk)[source_table.pk]
        shown = [each.kind.name for each in row.conditions if each.kind != Kind.EVENT_PARKED]
        return page(
            request,
            "backoffice/floor/source_table.html",
            title=str(source_table),
            original=source_table,
            row=row,
            conditions=[each for each in row.conditions if each.kind.name in shown],
            waiting=source_table.inbox.received - source_table.stream.applied,
            rounds=last_rounds(source_table.game, source_table=source_table),
            events=events,
            lines=timeline.read(source_table.pk, events.rows),
            pauses=pausing.pauses_on(getattr(source_table, "table", None)),
            incidents=incidents.filter(Q(source_table=source_table) | Q(source_table=None)).exclude(
                code__in=shown
            ),
            history=history_of(source_table),
        )

    def bind(self, request: HttpRequest) -> HttpResponse:
        require(request, "tables.change_table")
        back = reverse("admin:tables_sourcetable_changelist")
        ids = selected_ids(request, "source_table")
        chosen = list(self.get_queryset(request).filter(pk__in=ids).order_by("pk"))
        if not 0 < len(chosen) <= MOST_AT_ONCE:
            messages.error(request, f"Select from 1 to {MOST_AT_ONCE} source tables to bind.")
            return HttpResponseRedirect(back)
        form = BindForm(chosen, request.POST if request.method == "POST" else None)

        def perform(act: Act, _: dict[str, Any]) -> HttpResponse:
            tables = form.bind(act)
            messages.success(
                request, f"Bound {', '.join(map(str, tables))}. Play starts with the next round."
            )
            return HttpResponseRedirect(url_of(tables[0]) if len(tables) == 1 else reverse("admin:index"))

        return action_page(
            request,
            permission="tables.change_table",
            title=f"Bind {chosen[0]}" if len(chosen) == 1 else f"Bind {len(chosen)} source tables",
            template="backoffice/floor/bind.html",
            form=lambda data: form,
            depends_on=form.bindings(),
            perform=perform,
            back=back,
        )

    def restart(self, request: HttpRequest, source_table: SourceTable) -> HttpResponse:
        def perform(act: Act, _: dict[str, Any]) -> str:
            inbox.restart(source_table.pk, act=act)
            return "The stream is restarted. Its next event may have any seq."

        return action_page(
            request,
            permission=CHANGE,
            title=f"Restart the stream of {source_table}",
            intro=(
                "For a source that has lost its counter, or whose rounds keep opening out of order. "
                "Stored events stay. The open round stops betting, and any bets on it wait for finance."
            ),
            facts={"Last seq": source_table.inbox.last_seq},
            perform=perform,
            back=url_of(source_table),
            button="Restart",
            danger=True,
        )

    def retry(self, request: HttpRequest, source_table: SourceTable) -> HttpResponse:
        def perform(act: Act, _: dict[str, Any]) -> str:
            crashing_events.retry(source_table.pk, act=act)
            return "The stream is running again. If the event still fails, it is parked again."

        return action_page(
            request,
            permission=CHANGE,
            title=f"Retry the parked event of {source_table}",
            intro="The events behind it follow in order. Nothing is skipped.",
            perform=perform,
            back=url_of(source_table),
            button="Retry",
        )

    def dismiss(self, request: HttpRequest, source_table: SourceTable) -> HttpResponse:
        def perform(act: Act, _: dict[str, Any]) -> str:
            retirement.dismiss(source_table, act=act)
            return f"{source_table} is dismissed."

        return action_page(
            request,
            permission=CHANGE,
            title=f"Dismiss {source_table}",
            intro=(
                "It leaves the board and raises no incidents, even if it goes on sending. "
                "Its events are still stored, and you can bring it back."
            ),
            perform=perform,
            back=url_of(source_table),
            button="Dismiss",
        )

    def bring_back(self, request: HttpRequest, source_table: SourceTable) -> HttpResponse:
        def perform(act: Act, _: dict[str, Any]) -> str:
            retirement.bring_back(source_table, act=act)
            return f"{source_table} is no longer dismissed."

        return action_page(
            request,
            permission=CHANGE,
            title=f"Bring back {source_table}",
            intro="It is listed as discovered again, with all that it has sent meanwhile.",
            perform=perform,
            back=url_of(source_table),
            button="Bring back",
        )

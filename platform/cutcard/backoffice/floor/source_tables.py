from collections.abc import Iterator
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, pgettext

from common.formats import listed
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
    title = gettext_lazy("state")
    parameter_name = "bound"
    field = "table"
    labels = (gettext_lazy("Discovered"), gettext_lazy("Bound"))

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
        yield {"display": pgettext("source table", "Dismissed"), "query_string": query, "selected": is_here}


@admin.register(SourceTable)
class SourceTableAdmin(BackOfficeAdmin):
    views = ("bind",)
    row_views = ("restart", "retry", "dismiss", "bring_back")
    edit_views = ("bind",)

    title = gettext_lazy("Source tables")
    lede = gettext_lazy("Tables as their sources name them. One takes no bets until it is bound.")
    ordering = ("-pk",)
    search_fields = ("name", "stream__name", "source__name")
    search_help_text = gettext_lazy("Name or source")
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
                _("Source table"),
                lambda row: with_note(link_for(request, row), row.stream.name),
                "name",
                style="wide",
            ),
            column(_("Game"), lambda row: game_label(row.game), "game"),
            column(_("Capabilities"), capabilities),
            column(
                _("Video"), lambda row: listed(v["protocol"].upper() for v in row.stream.video) or NOTHING
            ),
            column(_("Last event"), lambda row: ago(row.inbox.last_event_at), "inbox__last_event_at"),
        ]
        if request.GET.get("bound") == PUT_AWAY:
            columns.append(
                column(
                    _("Why"),
                    lambda row: (
                        _("Source retired")
                        if row.source.retired_at
                        else pgettext("source table", "Dismissed")
                    ),
                )
            )
        elif "bound" in request.GET:
            columns.append(column(_("Table"), lambda row: link_for(request, row.table), "table__code"))
        elif self.has_bind_permission(request):
            button = '<a class="cc-button cc-small" href="{}?source_table={}">{}</a>'
            columns.append(
                column("", lambda row: format_html(button, reverse(BIND), row.pk, _("Bind")), style="number")
            )
        return columns

    def get_empty(self, request: HttpRequest) -> Empty:
        if request.GET.get("bound") == PUT_AWAY:
            return Empty("cable", _("Nothing has been dismissed"))
        return Empty(
            "cable", _("Nothing is bound") if "bound" in request.GET else _("Nothing is waiting to be bound")
        )

    def has_bind_permission(self, request: HttpRequest) -> bool:
        return "bound" not in request.GET and request.user.has_perm("tables.change_table")

    @admin.action(description=gettext_lazy("Bind selected"), permissions=["bind"])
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
            messages.error(
                request, _("Select from 1 to %(most)s source tables to bind.") % {"most": MOST_AT_ONCE}
            )
            return HttpResponseRedirect(back)
        form = BindForm(chosen, request.POST if request.method == "POST" else None)

        def perform(act: Act, values: dict[str, Any]) -> HttpResponse:
            tables = form.bind(act)
            messages.success(
                request, _("Bound %(tables)s. Play starts with the next round.") % {"tables": listed(tables)}
            )
            return HttpResponseRedirect(url_of(tables[0]) if len(tables) == 1 else reverse("admin:index"))

        return action_page(
            request,
            permission="tables.change_table",
            title=_("Bind %(source_table)s") % {"source_table": chosen[0]}
            if len(chosen) == 1
            else ngettext("Bind %(count)s source table", "Bind %(count)s source tables", len(chosen))
            % {"count": len(chosen)},
            template="backoffice/floor/bind.html",
            form=lambda data: form,
            depends_on=form.bindings(),
            perform=perform,
            back=back,
        )

    def restart(self, request: HttpRequest, source_table: SourceTable) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            inbox.restart(source_table.pk, act=act)
            return _("The stream is restarted. Its next event may have any seq.")

        return action_page(
            request,
            permission=CHANGE,
            title=_("Restart the stream of %(source_table)s") % {"source_table": source_table},
            intro=(
                _(
                    "For a source that has lost its counter, or whose rounds keep opening out of order. "
                    "Stored events stay. The open round stops betting, and any bets on it wait for finance."
                )
            ),
            facts={_("Last seq"): source_table.inbox.last_seq},
            perform=perform,
            back=url_of(source_table),
            button=_("Restart"),
            danger=True,
        )

    def retry(self, request: HttpRequest, source_table: SourceTable) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            crashing_events.retry(source_table.pk, act=act)
            return _("The stream is running again. If the event still fails, it is parked again.")

        return action_page(
            request,
            permission=CHANGE,
            title=_("Retry the parked event of %(source_table)s") % {"source_table": source_table},
            intro=_("The events behind it follow in order. Nothing is skipped."),
            perform=perform,
            back=url_of(source_table),
            button=_("Retry"),
        )

    def dismiss(self, request: HttpRequest, source_table: SourceTable) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            retirement.dismiss(source_table, act=act)
            return _("%(source_table)s is dismissed.") % {"source_table": source_table}

        return action_page(
            request,
            permission=CHANGE,
            title=_("Dismiss %(source_table)s") % {"source_table": source_table},
            intro=(
                _(
                    "It leaves the board and raises no incidents, even if it goes on sending. "
                    "Its events are still stored, and you can bring it back."
                )
            ),
            perform=perform,
            back=url_of(source_table),
            button=pgettext("source table", "Dismiss"),
        )

    def bring_back(self, request: HttpRequest, source_table: SourceTable) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            retirement.bring_back(source_table, act=act)
            return _("%(source_table)s is no longer dismissed.") % {"source_table": source_table}

        return action_page(
            request,
            permission=CHANGE,
            title=_("Bring back %(source_table)s") % {"source_table": source_table},
            intro=_("It is listed as discovered again, with all that it has sent meanwhile."),
            perform=perform,
            back=url_of(source_table),
            button=_("Bring back"),
        )

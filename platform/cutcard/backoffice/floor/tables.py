from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from cutcard.backoffice.floor import board_state, pausing, table_settings_form
from cutcard.backoffice.floor.game_filter import GameFilter
from cutcard.backoffice.floor.recent_rounds import last_rounds
from cutcard.backoffice.floor.table_settings_form import SettingsForm
from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.lists import column
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, Button, Empty, history_of, url_of
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.templatetags.backoffice import NOTHING, badge, link_for, when
from cutcard.backoffice.kit.templatetags.round_parts import game_label
from rounds import binding, decks, table_settings
from tables.models import SourceTable, Table
from tables.staff_log import Act


class RebindForm(ReasonForm):
    def __init__(self, table: Table, data: Any) -> None:
        super().__init__(data)
        free = SourceTable.objects.filter(
            game=table.game, table=None, dismissed_at=None, source__retired_at=None
        ).select_related("source")
        self.fields["source_table"] = forms.ModelChoiceField(
            free.order_by("source__name", "name"),
            label=_("Source table"),
            help_text=_("Any unbound source table of the same game."),
        )
        self.order_fields(["source_table"])


@admin.register(Table)
class TableAdmin(BackOfficeAdmin):
    views = ("pause_all", "resume_all")
    row_views = ("settings", "pause", "resume", "rebind", "unbind")
    edit_views = ("settings", "rebind", "unbind")

    title = gettext_lazy("Tables")
    lede = gettext_lazy("What players see. Each shows one source table at a time.")
    button = Button(
        gettext_lazy("Bind a table"), "admin:tables_sourcetable_changelist", "tables.change_table"
    )
    empty = Empty(
        "table_restaurant",
        gettext_lazy("No tables yet"),
        gettext_lazy("Binding a discovered source table makes one."),
    )
    ordering = ("code",)
    search_fields = (
        "code",
        "name",
        "source_table__stream__name",
        "source_table__name",
        "source_table__source__name",
    )
    search_help_text = gettext_lazy("Code, name or source")
    list_filter = (GameFilter,)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Table]:
        return Table.objects.select_related("source_table__source", "source_table__stream", "pause")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        rows = board_state.rows_by_stream(timezone.now(), source_table__table__isnull=False)

        def code(table: Table) -> str:
            return format_html(
                "{} {}", link_for(request, table), badge(_("private"), "info") if table.private else ""
            )

        def name(table: Table) -> str:
            return table.name or (table.source_table and table.source_table.stream.name) or NOTHING

        def status(table: Table) -> str:
            row = rows.get(table.source_table_id or 0)
            return render_to_string("backoffice/floor/table_status.html", {"row": row})

        return [
            column(pgettext("table", "Code"), code, "code"),
            column(_("Name"), name, style="wide"),
            column(_("Game"), lambda row: game_label(row.game), "game"),
            column(_("Status"), status),
            column(
                _("Bound to"),
                lambda row: link_for(request, row.source_table),
                "source_table__source__name",
                style="wide",
            ),
            column(pgettext("bound", "Since"), lambda row: when(row.bound_at), "bound_at"),
        ]

    def detail(self, request: HttpRequest, table: Table) -> HttpResponse:
        settings = table_settings.load(table.terms_id)
        rows = board_state.rows_by_stream(timezone.now(), source_table__table=table)
        deck_count = decks.of_stream(table.source_table_id)
        spots = table_settings_form.spot_lines(settings, deck_count)
        return page(
            request,
            "backoffice/floor/table.html",
            title=table.code,
            original=table,
            row=rows.get(table.source_table_id or 0),
            pauses=pausing.pauses_on(table),
            settings=table_settings_form.labelled_values(settings),
            spots=spots,
            edges_note=table_settings_form.edges_note(settings, deck_count),
            losing_spots=[spot for spot in spots if spot.terms.enabled and spot.edge_percent < 0],
            rounds=last_rounds(table.game, table=table),
            history=history_of(table),
        )

    def settings(self, request: HttpRequest, table: Table) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            was_private = table.private
            binding.configure(
                table, values["changes"], name=values["name"], private=values.get("private"), act=act
            )
            if table.private == was_private:
                return _("Saved. The settings take effect from the next round.")
            if table.private:
                saved = _("Saved. %(table)s is private now. Other settings take effect from the next round.")
            else:
                saved = _("Saved. %(table)s is public now. Other settings take effect from the next round.")
            return saved % {"table": table}

        return action_page(
            request,
            permission="tables.change_table",
            title=_("Settings of %(table)s") % {"table": table},
            template="backoffice/floor/settings.html",
            original=table,
            form=lambda data: SettingsForm(table, data),
            perform=perform,
            back=url_of(table),
        )

    def rebind(self, request: HttpRequest, table: Table) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            binding.bind(values["source_table"], code=table.code, act=act)
            return _("%(table)s now shows %(source_table)s.") % {
                "table": table,
                "source_table": values["source_table"],
            }

        return action_page(
            request,
            permission="tables.change_table",
            title=_("Bind %(table)s to another source table") % {"table": table},
            intro=_("The table keeps its settings and history. A round with bets still runs to its end."),
            facts=_binding(table),
            depends_on=_binding(table),
            form=lambda data: RebindForm(table, data),
            perform=perform,
            back=url_of(table),
            button=_("Bind"),
        )

    def unbind(self, request: HttpRequest, table: Table) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            binding.unbind(table, act=act)
            return _("%(table)s is unbound.") % {"table": table}

        return action_page(
            request,
            permission="tables.change_table",
            title=_("Unbind %(table)s") % {"table": table},
            intro=_("It leaves the lobby and takes no more bets. A round with bets still settles."),
            facts=_binding(table),
            depends_on=_binding(table),
            perform=perform,
            back=url_of(table),
            button=_("Unbind"),
            danger=True,
        )

    def pause(self, request: HttpRequest, table: Table) -> HttpResponse:
        return pausing.pause(request, table=table)

    def resume(self, request: HttpRequest, table: Table) -> HttpResponse:
        return pausing.resume(request, table=table)

    def pause_all(self, request: HttpRequest) -> HttpResponse:
        return pausing.pause(request)

    def resume_all(self, request: HttpRequest) -> HttpResponse:
        return pausing.resume(request)


def _binding(table: Table) -> dict[str, object]:
    return {_("Bound to"): table.source_table or pgettext("bound to", "Nothing")}

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, pgettext, pgettext_lazy

from common.names import folded
from cutcard.backoffice.finance.disputes.findings import with_decisions
from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.lists import Tabs, column, with_note
from cutcard.backoffice.kit.model_admin import (
    BackOfficeAdmin,
    Empty,
    history_of,
    redirect_with_ids,
    selected_ids,
)
from cutcard.backoffice.kit.pages import page, require
from cutcard.backoffice.kit.paging import newest_first
from cutcard.backoffice.kit.templatetags.backoffice import ago, link_for
from cutcard.backoffice.kit.templatetags.faults import TITLES, fault_title
from cutcard.backoffice.kit.templatetags.finance import count
from rounds.models.blackjack import UNDECIDED
from settlement.wallets import outbox, watch
from tables import incidents
from tables.models import Incident
from tables.staff_log import Act

RESOLVE = "tables.change_incident"
FINDINGS_SHOWN = 25


class ResolvedTabs(Tabs):
    title = gettext_lazy("state")
    parameter_name = "resolved"
    field = "resolved_at"
    labels = (pgettext_lazy("incidents", "Open"), gettext_lazy("Resolved"))


@admin.register(Incident)
class IncidentAdmin(BackOfficeAdmin):
    views = ("resolve",)

    title = gettext_lazy("Incidents")
    lede = gettext_lazy(
        "Faults in a feed, a wallet or the books. Repeats of one fault are counted on one incident."
    )
    ordering = ("-pk",)
    search_fields = ("code", "message", "source__name", "source_table__name")
    search_help_text = gettext_lazy("Fault, source or table")
    list_filter = (ResolvedTabs, "source")
    list_per_page = 50
    actions = ("resolve_selected",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Incident]:
        return Incident.objects.select_related("source", "source_table__source", "resolved_by")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        def fault(row: Incident) -> str:
            message = Truncator(row.get_message_display()).chars(160)
            return with_note(link_for(request, row, fault_title(row.code)), message)

        columns = [
            column(_("Incident"), fault, "code", style="wide"),
            column(
                pgettext("incident", "Where"),
                lambda row: link_for(request, row.source_table or row.source),
                "source__name",
                style="wide",
            ),
            column(pgettext("incident", "Times"), lambda row: count(row.count), "count", style="number"),
            column(_("Last seen"), lambda row: ago(row.last_at), "last_at"),
        ]
        resolved = column(
            pgettext("time", "Resolved"),
            lambda row: with_note(ago(row.resolved_at), row.resolved_by or _("Cleared by Cutcard")),
            "resolved_at",
        )
        return [*columns, resolved] if "resolved" in request.GET else columns

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Incident], search_term: str) -> Any:
        """Find incidents by their titles too, which are in the reader's language and so are not stored."""
        found, may_repeat = super().get_search_results(request, queryset, search_term)
        wanted = folded(search_term)
        codes = [code for code in TITLES if wanted and wanted in folded(fault_title(code))]
        return found | queryset.filter(code__in=codes), may_repeat

    def get_empty(self, request: HttpRequest) -> Empty:
        return Empty(
            "check_circle",
            _("None has been resolved") if "resolved" in request.GET else _("No open incidents"),
        )

    def has_resolve_permission(self, request: HttpRequest) -> bool:
        return "resolved" not in request.GET and request.user.has_perm(RESOLVE)

    @admin.action(description=gettext_lazy("Resolve selected"), permissions=["resolve"])
    def resolve_selected(self, request: HttpRequest, rows: QuerySet[Incident]) -> HttpResponse:
        return redirect_with_ids("admin:tables_incident_resolve", "incident", rows)

    def detail(self, request: HttpRequest, incident: Incident) -> HttpResponse:
        return page(
            request,
            "backoffice/floor/incident.html",
            title=_title(incident),
            original=incident,
            history=history_of(incident),
            calls_url=_calls_url(incident),
            findings=newest_first(request, with_decisions(incident.findings.all()), size=FINDINGS_SHOWN),
            undecided=incident.findings.filter(UNDECIDED).count(),
        )

    def resolve(self, request: HttpRequest) -> HttpResponse:
        require(request, RESOLVE)
        back = reverse("admin:tables_incident_changelist")
        chosen = self.get_queryset(request).filter(pk__in=selected_ids(request, "incident"), resolved_at=None)
        if not chosen:
            messages.error(request, _("Select the open incidents to resolve."))
            return HttpResponseRedirect(back)

        def perform(act: Act, values: dict[str, Any]) -> str:
            for incident in chosen:
                incidents.resolve(incident, act=act)
            if any(incident.stands for incident in chosen):
                return _("Resolved, though the fault is still there. The board shows it until it ends.")
            return _("Resolved. If a fault comes back, it opens a new incident.")

        return action_page(
            request,
            permission=RESOLVE,
            title=_("Resolve the incident")
            if len(chosen) == 1
            else ngettext("Resolve %(count)s incident", "Resolve %(count)s incidents", len(chosen))
            % {"count": len(chosen)},
            intro=(
                _(
                    "This mends nothing: a paused table stays paused, and a parked event parked. "
                    "An incident about a fault that lasts, such as silence, clears itself "
                    "when the fault ends."
                )
            ),
            facts={link_for(request, each, _title(each)): each.get_message_display() for each in chosen},
            perform=perform,
            back=back,
            button=pgettext("incident", "Resolve"),
        )


def _title(incident: Incident) -> str:
    place = incident.source_table or incident.source or "Cutcard"
    return _("%(fault)s at %(place)s") % {"fault": fault_title(incident.code), "place": place}


def _calls_url(incident: Incident) -> str | None:
    """Return the address of the wallet calls that an incident is about, if it is about any."""
    subject = incidents.subject_of(incident)
    if incident.code == watch.CODE:
        return reverse("admin:settlement_walletcall_changelist", query={"operator": subject})
    if incident.code == outbox.DONE_AND_CLOSED:
        return reverse("admin:settlement_walletcall_change", args=[subject])
    return None

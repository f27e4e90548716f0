from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse

from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, history_of, selected_ids
from cutcard.backoffice.kit.pages import page, require
from cutcard.backoffice.kit.paging import newest_first
from tables import incidents
from tables.models import Incident
from tables.staff_log import Act

RESOLVE = "tables.change_incident"


@admin.register(Incident)
class IncidentAdmin(BackOfficeAdmin):
    views = ("resolve",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Incident]:
        return Incident.objects.select_related("source", "source_table__source", "resolved_by")

    def listing(self, request: HttpRequest) -> HttpResponse:
        resolved = "resolved" in request.GET
        found = newest_first(request, self.get_queryset(request).filter(resolved_at__isnull=not resolved))
        return page(
            request, "backoffice/floor/incidents.html", title="Incidents", page=found, resolved=resolved
        )

    def detail(self, request: HttpRequest, incident: Incident) -> HttpResponse:
        history = history_of(incident)
        return page(
            request, "backoffice/floor/incident.html", title=str(incident), original=incident, history=history
        )

    def resolve(self, request: HttpRequest) -> HttpResponse:
        require(request, RESOLVE)
        back = reverse("admin:tables_incident_changelist")
        chosen = self.get_queryset(request).filter(pk__in=selected_ids(request, "incident"), resolved_at=None)
        if not chosen:
            messages.error(request, "Select the open incidents to resolve.")
            return HttpResponseRedirect(back)

        def perform(act: Act, _: dict[str, Any]) -> str:
            for incident in chosen:
                incidents.resolve(incident, act=act)
            return "Resolved. If a fault comes back, it opens a new incident."

        return action_page(
            request,
            permission=RESOLVE,
            title="Resolve the incident" if len(chosen) == 1 else f"Resolve {len(chosen)} incidents",
            intro="This only takes it off the board. A paused table stays paused, and a parked event parked.",
            facts={incident: incident.message for incident in chosen},
            perform=perform,
            back=back,
            button="Resolve",
        )

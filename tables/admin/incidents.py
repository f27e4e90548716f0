from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from tables import incidents
from tables.admin.base import ReasonForm, operation, page
from tables.admin.pages import PagesAdmin, history_of
from tables.admin.paging import newest_first
from tables.models import Incident
from tables.staff import Act


class ResolveForm(ReasonForm):
    incident = forms.ModelMultipleChoiceField(
        Incident.objects.all(),
        widget=forms.MultipleHiddenInput,
        error_messages={"required": "No incident is selected."},
    )


@admin.register(Incident)
class IncidentAdmin(PagesAdmin):
    views = ("resolve",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Incident]:
        return Incident.objects.select_related("source", "source_table__source", "resolved_by")

    def listing(self, request: HttpRequest) -> HttpResponse:
        resolved = "resolved" in request.GET
        found = newest_first(request, self.get_queryset(request).filter(resolved_at__isnull=not resolved))
        return page(request, "admin/floor/incidents.html", title="Incidents", page=found, resolved=resolved)

    def detail(self, request: HttpRequest, incident: Incident) -> HttpResponse:
        history = history_of(incident)
        return page(
            request, "admin/floor/incident.html", title=str(incident), original=incident, history=history
        )

    def resolve(self, request: HttpRequest) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            for incident in values["incident"]:
                incidents.resolve(incident, act=act)
            return "Resolved. If a fault comes back, it opens a new incident."

        chosen = request.GET.getlist("incident")
        return operation(
            request,
            permission="tables.change_incident",
            title="Resolve the incident" if len(chosen) == 1 else f"Resolve {len(chosen)} incidents",
            intro="This only takes it off the board. A paused table stays paused, and a parked event parked.",
            form=lambda data: ResolveForm(data, initial={"incident": chosen}),
            perform=perform,
            back=reverse("admin:tables_incident_changelist"),
            button="Resolve",
        )

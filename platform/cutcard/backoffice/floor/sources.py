from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from cutcard.backoffice.floor import board_state, pausing, source_forms
from cutcard.backoffice.floor.source_status import SourceStatus
from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.lists import Tabs, column
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, Button, Empty, history_of, url_of
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.templatetags.backoffice import NOTHING, ago, link_for
from rounds import retirement, source_track_record
from settlement import correction_guardrails
from tables import sources
from tables.models import Incident, Source, SourceToken, Table, Trust
from tables.staff_log import Act

PERIODS = {"1": "24 hours", "7": "7 days", "30": "30 days"}
OVERLAPS = {"": "Keep working", "86400": "End in 24 hours", "3600": "End in an hour", "0": "End now"}
CHANGE = "tables.change_source"


class TokenForm(ReasonForm):
    overlap = forms.TypedChoiceField(
        label="Older tokens",
        choices=OVERLAPS,
        coerce=lambda seconds: timedelta(seconds=int(seconds)),
        empty_value=None,
        required=False,
        initial="86400",
        widget=forms.RadioSelect,
        help_text="An overlap gives the studio time to switch without losing an event.",
    )


class RevokeForm(ReasonForm):
    def __init__(self, source: Source, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        live = SourceToken.live(timezone.now()).filter(source=source)
        self.fields["token"] = forms.ModelChoiceField(live, widget=forms.RadioSelect)
        self.order_fields(["token"])


class RetiredTabs(Tabs):
    title = "state"
    parameter_name = "retired"
    field = "retired_at"
    labels = ("In use", "Retired")


@admin.register(Source)
class SourceAdmin(BackOfficeAdmin):
    views = ("add",)
    row_views = (
        "details",
        "trust",
        "broker",
        "issue_token",
        "revoke_token",
        "pause",
        "resume",
        "retire",
        "reinstate",
    )
    edit_views = ("add", "details", "trust", "broker", "issue_token", "retire", "reinstate")

    title = "Sources"
    lede = "The studios that send events."
    button = Button("Add a source", "admin:tables_source_add", "tables.add_source")
    empty = Empty("videocam", "No sources yet", "Add one to get the token that its studio sends events with.")
    ordering = ("name",)
    search_fields = ("name",)
    search_help_text = "Name"
    list_filter = (RetiredTabs, "trust")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Source]:
        incidents = Incident.objects.filter(source=OuterRef("pk"), resolved_at=None).values("source")
        return Source.objects.select_related("pause__by").annotate(
            discovered=Count("source_tables"),
            bound=Count("source_tables__table"),
            open_incidents=Subquery(incidents.annotate(count=Count("pk")).values("count")),
        )

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        status_of = _statuses()

        def status(source: Source) -> str:
            return render_to_string("backoffice/floor/sources/status.html", {"status": status_of(source)})

        def milliseconds(heading: str, field: str) -> Any:
            return column(
                heading,
                lambda row: f"{getattr(row, field)} ms" if row.heard_at else NOTHING,
                field,
                style="number",
            )

        return [
            column("Source", lambda row: link_for(request, row), "name", style="wide"),
            column("Status", status),
            column("Last heard", lambda row: ago(status_of(row).last_heard_at)),
            column("Trust", lambda row: row.get_trust_display(), "trust"),
            column("Tables bound", lambda row: f"{row.bound} of {row.discovered}", "bound", style="number"),
            milliseconds("Skew", "skew_ms"),
            milliseconds("Latency", "latency_ms"),
            column("Open incidents", lambda row: row.open_incidents or 0, "open_incidents", style="number"),
        ]

    def get_empty(self, request: HttpRequest) -> Empty:
        return Empty("videocam", "No source is retired") if "retired" in request.GET else self.empty

    def detail(self, request: HttpRequest, source: Source) -> HttpResponse:
        now = timezone.now()
        status = _statuses(source_table__source=source)(source)
        limits = {} if source.trust == Trust.MANUAL else correction_guardrails.for_source(source)._asdict()
        return page(
            request,
            "backoffice/floor/sources/source.html",
            title=source.name,
            original=source,
            status=status,
            tokens=SourceToken.live(now).filter(source=source).order_by("-pk"),
            source_tables=sorted(status.rows, key=lambda row: row.stream.source_table.name),
            guardrails={
                source_forms.GUARDRAIL_LABELS[name]: source_forms.format_guardrail(value)
                for name, value in limits.items()
            },
            history=history_of(source),
            **_track_record_context(request, source),
        )

    def add(self, request: HttpRequest) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> HttpResponse:
            source = Source(**values)
            return _show_token(request, source, sources.add_source(source, act=act))

        return action_page(
            request,
            permission="tables.add_source",
            title="Add a source",
            intro="You get its token next. Its tables appear on the board as soon as it sends an event.",
            form=source_forms.NewSourceForm,
            perform=perform,
            back=reverse("admin:tables_source_changelist"),
            button="Add source",
        )

    def details(self, request: HttpRequest, source: Source) -> HttpResponse:
        return _edit(request, source, source_forms.DetailsForm, title=f"Edit {source}")

    def trust(self, request: HttpRequest, source: Source) -> HttpResponse:
        context = {
            "template": "backoffice/floor/sources/trust.html",
            **_track_record_context(request, source),
        }
        return _edit(request, source, source_forms.TrustForm, title=f"Trust in {source}", **context)

    def broker(self, request: HttpRequest, source: Source) -> HttpResponse:
        intro = "Where its blackjack cameras publish. Empty the URL to disconnect."
        return _edit(request, source, source_forms.BrokerForm, title=f"MQTT broker of {source}", intro=intro)

    def issue_token(self, request: HttpRequest, source: Source) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> HttpResponse:
            return _show_token(
                request, source, sources.issue_token(source, overlap=values["overlap"], act=act)
            )

        return action_page(
            request,
            permission="tables.add_sourcetoken",
            title=f"New token for {source}",
            form=TokenForm,
            depends_on={"Live tokens": SourceToken.hints(timezone.now(), source=source)},
            perform=perform,
            back=url_of(source),
            button="Make token",
        )

    def revoke_token(self, request: HttpRequest, source: Source) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            sources.revoke_token(values["token"], act=act)
            return f"The token {values['token']} is revoked."

        return action_page(
            request,
            permission="tables.delete_sourcetoken",
            title=f"Revoke a token of {source}",
            intro="It stops working at once. If the studio is still using it, its tables stop too.",
            form=lambda data: RevokeForm(source, data, request.GET.dict()),
            perform=perform,
            back=url_of(source),
            button="Revoke",
            danger=True,
        )

    def pause(self, request: HttpRequest, source: Source) -> HttpResponse:
        return pausing.pause(request, source=source)

    def resume(self, request: HttpRequest, source: Source) -> HttpResponse:
        return pausing.resume(request, source=source)

    def retire(self, request: HttpRequest, source: Source) -> HttpResponse:
        def perform(act: Act, _: dict[str, Any]) -> str:
            retirement.retire(source, act=act)
            return f"{source} is retired."

        bound = Table.objects.filter(source_table__source=source).order_by("code")
        to_unbind = {"Tables to unbind": ", ".join(map(str, bound)) or "None"}
        with_bets = [
            row for row in board_state.read(timezone.now()).rows if row.source == source and row.in_play
        ]
        return action_page(
            request,
            permission=CHANGE,
            title=f"Retire {source}",
            intro=(
                "Its tokens end, its broker is no longer read, and its tables are unbound. History stays. "
                "Bets still in play go to finance: to avoid that, pause it first and let its rounds end."
            ),
            facts={
                **to_unbind,
                "Bets in play at": ", ".join(str(row.table or row.stream) for row in with_bets) or "No table",
            },
            depends_on=to_unbind,
            perform=perform,
            back=url_of(source),
            button="Retire",
            danger=True,
        )

    def reinstate(self, request: HttpRequest, source: Source) -> HttpResponse:
        def perform(act: Act, _: dict[str, Any]) -> str:
            retirement.reinstate(source, act=act)
            return f"{source} is in use again. Give it a new token, and bind its tables."

        return action_page(
            request,
            permission=CHANGE,
            title=f"Reinstate {source}",
            intro="Its broker is read again. Its old tokens stay ended, and its tables stay unbound.",
            perform=perform,
            back=url_of(source),
            button="Reinstate",
        )


def _statuses(**streams: object) -> Callable[[Source], SourceStatus]:
    """Read the streams that match the filter, and return a function that gives a source's status."""
    now, everyone = timezone.now(), list(Source.objects.all())
    rows = defaultdict(list)
    for row in board_state.rows_by_stream(now, **streams).values():
        rows[row.source.pk].append(row)
    return lambda source: SourceStatus(source, everyone, rows[source.pk], now)


def _edit(request: HttpRequest, source: Source, form: type[ReasonForm], **context: Any) -> HttpResponse:
    def perform(act: Act, values: dict[str, Any]) -> str:
        sources.change_source(source, {name: values[name] for name in values if name != "reason"}, act=act)
        return "Saved."

    return action_page(
        request,
        permission=CHANGE,
        original=source,
        form=lambda data: form(data, instance=Source.objects.get(pk=source.pk)),
        perform=perform,
        back=url_of(source),
        button="Save",
        **context,
    )


def _track_record_context(request: HttpRequest, source: Source) -> dict[str, Any]:
    days = request.GET["days"] if request.GET.get("days") in PERIODS else "7"
    record = source_track_record.for_source(source, since=timezone.now() - timedelta(days=int(days)))
    return {"record": record, "periods": PERIODS, "days": days}


def _show_token(request: HttpRequest, source: Source, token: str) -> HttpResponse:
    url = request.build_absolute_uri("/ingest/v1/events")
    return page(
        request,
        "backoffice/kit/secret.html",
        title=f"Token for {source}",
        secret=token,
        usage=f"The studio posts its events to {url} with the header Authorization: Bearer and this token.",
        back=url_of(source),
    )

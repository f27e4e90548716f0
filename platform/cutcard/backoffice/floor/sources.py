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
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext, pgettext_lazy

from common.formats import listed
from cutcard.backoffice.floor import board_state, pausing, source_forms
from cutcard.backoffice.floor.field_mapping import pages as mapping_pages
from cutcard.backoffice.floor.source_status import SourceStatus
from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.lists import Tabs, column
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, Button, Empty, history_of, url_of
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.templatetags.backoffice import NOTHING, ago, link_for
from cutcard.backoffice.kit.templatetags.round_parts import milliseconds
from rounds import retirement, source_track_record
from settlement import correction_guardrails
from tables import sources
from tables.models import Incident, Source, SourceToken, Table, Trust
from tables.staff_log import Act

PERIODS = {"1": gettext_lazy("24 hours"), "7": gettext_lazy("7 days"), "30": gettext_lazy("30 days")}
OVERLAPS = {
    "": gettext_lazy("Keep working"),
    "86400": gettext_lazy("End in 24 hours"),
    "3600": gettext_lazy("End in an hour"),
    "0": gettext_lazy("End now"),
}
CHANGE = "tables.change_source"


class TokenForm(ReasonForm):
    overlap = forms.TypedChoiceField(
        label=gettext_lazy("Older tokens"),
        choices=OVERLAPS,
        coerce=lambda seconds: timedelta(seconds=int(seconds)),
        empty_value=None,
        required=False,
        initial="86400",
        widget=forms.RadioSelect,
        help_text=gettext_lazy("An overlap gives the studio time to switch without losing an event."),
    )


class RevokeForm(ReasonForm):
    def __init__(self, source: Source, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        live = SourceToken.live(timezone.now()).filter(source=source)
        self.fields["token"] = forms.ModelChoiceField(live, label=_("Token"), widget=forms.RadioSelect)
        self.order_fields(["token"])


class RetiredTabs(Tabs):
    title = gettext_lazy("state")
    parameter_name = "retired"
    field = "retired_at"
    labels = (gettext_lazy("In use"), pgettext_lazy("source", "Retired"))


@admin.register(Source)
class SourceAdmin(BackOfficeAdmin):
    views = ("add",)
    row_views = (
        "details",
        "trust",
        "broker",
        "field_mapping",
        "mapping_file",
        "reprocess",
        "issue_token",
        "revoke_token",
        "pause",
        "resume",
        "retire",
        "reinstate",
    )
    edit_views = (
        *("add", "details", "trust", "broker", "field_mapping", "reprocess"),
        *("issue_token", "retire", "reinstate"),
    )
    field_mapping = staticmethod(mapping_pages.edit)
    mapping_file = staticmethod(mapping_pages.download)
    reprocess = staticmethod(mapping_pages.reprocess)

    title = gettext_lazy("Sources")
    lede = gettext_lazy("The studios that send events.")
    button = Button(gettext_lazy("Add a source"), "admin:tables_source_add", "tables.add_source")
    empty = Empty(
        "videocam",
        gettext_lazy("No sources yet"),
        gettext_lazy("Add one to get the token that its studio sends events with."),
    )
    ordering = ("name",)
    search_fields = ("name",)
    search_help_text = gettext_lazy("Name")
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

        def of_clock(heading: str, field: str) -> Any:
            return column(
                heading,
                lambda row: milliseconds(getattr(row, field)) if row.heard_at else NOTHING,
                field,
                style="number",
            )

        return [
            column(_("Source"), lambda row: link_for(request, row), "name", style="wide"),
            column(_("Status"), status),
            column(_("Last heard"), lambda row: ago(status_of(row).last_heard_at)),
            column(_("Trust"), lambda row: row.get_trust_display(), "trust"),
            column(
                _("Tables bound"),
                lambda row: (
                    _("%(bound)s of %(discovered)s") % {"bound": row.bound, "discovered": row.discovered}
                ),
                "bound",
                style="number",
            ),
            of_clock(_("Skew"), "skew_ms"),
            of_clock(_("Latency"), "latency_ms"),
            column(
                _("Open incidents"), lambda row: row.open_incidents or 0, "open_incidents", style="number"
            ),
        ]

    def get_empty(self, request: HttpRequest) -> Empty:
        return Empty("videocam", _("No source is retired")) if "retired" in request.GET else self.empty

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
            **mapping_pages.summary(source),
            **_track_record_context(request, source),
        )

    def add(self, request: HttpRequest) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> HttpResponse:
            source = Source(**values)
            return _show_token(request, source, sources.add_source(source, act=act))

        return action_page(
            request,
            permission="tables.add_source",
            title=_("Add a source"),
            intro=_("You get its token next. Its tables appear on the board as soon as it sends an event."),
            form=source_forms.NewSourceForm,
            perform=perform,
            back=reverse("admin:tables_source_changelist"),
            button=_("Add source"),
        )

    def details(self, request: HttpRequest, source: Source) -> HttpResponse:
        return _edit(request, source, source_forms.DetailsForm, title=_("Edit %(name)s") % {"name": source})

    def trust(self, request: HttpRequest, source: Source) -> HttpResponse:
        context = {
            "template": "backoffice/floor/sources/trust.html",
            **_track_record_context(request, source),
        }
        return _edit(
            request,
            source,
            source_forms.TrustForm,
            title=_("Trust in %(source)s") % {"source": source},
            **context,
        )

    def broker(self, request: HttpRequest, source: Source) -> HttpResponse:
        intro = _("Where its blackjack cameras publish. Empty the URL to disconnect.")
        return _edit(
            request,
            source,
            source_forms.BrokerForm,
            title=_("MQTT broker of %(source)s") % {"source": source},
            intro=intro,
        )

    def issue_token(self, request: HttpRequest, source: Source) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> HttpResponse:
            return _show_token(
                request, source, sources.issue_token(source, overlap=values["overlap"], act=act)
            )

        return action_page(
            request,
            permission="tables.add_sourcetoken",
            title=_("New token for %(source)s") % {"source": source},
            form=TokenForm,
            depends_on={_("Live tokens"): SourceToken.hints(timezone.now(), source=source)},
            perform=perform,
            back=url_of(source),
            button=_("Make token"),
        )

    def revoke_token(self, request: HttpRequest, source: Source) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            sources.revoke_token(values["token"], act=act)
            return _("The token %(token)s is revoked.") % {"token": values["token"]}

        return action_page(
            request,
            permission="tables.delete_sourcetoken",
            title=_("Revoke a token of %(source)s") % {"source": source},
            intro=_("It stops working at once. If the studio is still using it, its tables stop too."),
            form=lambda data: RevokeForm(source, data, request.GET.dict()),
            perform=perform,
            back=url_of(source),
            button=_("Revoke"),
            danger=True,
        )

    def pause(self, request: HttpRequest, source: Source) -> HttpResponse:
        return pausing.pause(request, source=source)

    def resume(self, request: HttpRequest, source: Source) -> HttpResponse:
        return pausing.resume(request, source=source)

    def retire(self, request: HttpRequest, source: Source) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            retirement.retire(source, act=act)
            return _("%(source)s is retired.") % {"source": source}

        bound = Table.objects.filter(source_table__source=source).order_by("code")
        to_unbind = {_("Tables to unbind"): listed(bound) or _("None")}
        with_bets = [
            row for row in board_state.read(timezone.now()).rows if row.source == source and row.in_play
        ]
        return action_page(
            request,
            permission=CHANGE,
            title=_("Retire %(source)s") % {"source": source},
            intro=(
                _(
                    "Its tokens end, its broker is no longer read, and its tables are unbound. "
                    "History stays. Bets still in play go to finance: to avoid that, pause it first "
                    "and let its rounds end."
                )
            ),
            facts={
                **to_unbind,
                _("Bets in play at"): listed(row.table or row.stream for row in with_bets) or _("No table"),
            },
            depends_on=to_unbind,
            perform=perform,
            back=url_of(source),
            button=pgettext("source", "Retire"),
            danger=True,
        )

    def reinstate(self, request: HttpRequest, source: Source) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            retirement.reinstate(source, act=act)
            return _("%(source)s is in use again. Give it a new token, and bind its tables.") % {
                "source": source
            }

        return action_page(
            request,
            permission=CHANGE,
            title=_("Reinstate %(source)s") % {"source": source},
            intro=_("Its broker is read again. Its old tokens stay ended, and its tables stay unbound."),
            perform=perform,
            back=url_of(source),
            button=pgettext("source", "Reinstate"),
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
        return _("Saved.")

    return action_page(
        request,
        permission=CHANGE,
        original=source,
        form=lambda data: form(data, instance=Source.objects.get(pk=source.pk)),
        perform=perform,
        back=url_of(source),
        button=_("Save"),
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
        title=_("Token for %(source)s") % {"source": source},
        secret=token,
        usage=_(
            "The studio posts its events to %(url)s with the header Authorization: Bearer and this token."
        )
        % {"url": url},
        back=url_of(source),
    )

from datetime import timedelta
from functools import partial
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_safe

from cutcard.backoffice.floor.field_mapping.form import MappingForm
from cutcard.backoffice.floor.field_mapping.preview import Preview
from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.model_admin import url_of
from cutcard.backoffice.kit.paging import ROW_ID
from rounds.blackjack import mapping_versions
from rounds.models import MappingVersion, VisionMessage
from rounds.models.field_mappings import mapping_of
from settlement import reprocessing
from tables.models import Source
from tables.staff_log import Act

CHANGE = "tables.change_source"
RUNS_SHOWN = 5


class ReprocessForm(ReasonForm):
    period = forms.TypedChoiceField(
        label=gettext_lazy("Messages that arrived"),
        choices={
            "1": gettext_lazy("In the last 24 hours"),
            "7": gettext_lazy("In the last 7 days"),
            "30": gettext_lazy("In the last 30 days"),
            "": gettext_lazy("At any time"),
        },
        coerce=lambda days: timedelta(days=int(days)),
        empty_value=None,
        required=False,
        initial="7",
        widget=forms.RadioSelect,
    )


def summary(source: Source) -> dict[str, Any]:
    """Return what the source's own page says of its cameras."""
    rejected = reprocessing.messages_of(source.pk).filter(kind=VisionMessage.Kind.REJECTED)
    return {
        "mapping_version": MappingVersion.in_force(source.pk),
        "rejected_count": rejected.count(),
        "runs": source.reprocessings.order_by("-pk")[:1],
    }


def edit(request: HttpRequest, source: Source) -> HttpResponse:
    def perform(act: Act, values: dict[str, Any]) -> str:
        if mapping_versions.save(source, values["mapping"], act=act):
            return _("Saved. New messages are read by it. Reprocess the stored ones to read them by it too.")
        return _("Nothing was changed.")

    response: Any = action_page(
        request,
        permission=CHANGE,
        title=_("Field mapping of %(source)s") % {"source": source},
        template="backoffice/floor/field_mapping/edit.html",
        original=source,
        form=partial(MappingForm, mapping_of(MappingVersion.in_force(source.pk))),
        perform=perform,
        back=url_of(source, "reprocess"),
    )
    if context := getattr(response, "context_data", None):
        wanted = request.POST.get("message") or request.GET.get("message", "")
        wanted_id = int(wanted) if ROW_ID.fullmatch(wanted) else None
        context["preview"] = Preview(source, context["form"].mapping, wanted_id)
    return response  # type: ignore[no-any-return]


@require_safe
def download(request: HttpRequest, source: Source) -> HttpResponse:
    return HttpResponse(
        mapping_versions.as_file(mapping_of(MappingVersion.in_force(source.pk))),
        content_type="application/json",
        headers={"Content-Disposition": content_disposition_header(True, f"field-mapping-{source.pk}.json")},
    )


def reprocess(request: HttpRequest, source: Source) -> HttpResponse:
    def perform(act: Act, values: dict[str, Any]) -> str:
        reprocessing.start(source, since=values["period"] and act.now - values["period"], act=act)
        return _("Reprocessing has started. It goes on if you leave this page.")

    return action_page(
        request,
        permission=CHANGE,
        title=_("Reprocess the messages of %(source)s") % {"source": source},
        intro=_(
            "They are read again by the field mapping. A rejected message that can be read becomes a round, "
            "and a round whose outcome changes gets a new revision. No mispay is counted twice."
        ),
        template="backoffice/floor/field_mapping/reprocess.html",
        original=source,
        form=ReprocessForm,
        perform=perform,
        back=url_of(source, "reprocess"),
        runs=source.reprocessings.select_related("by").order_by("-pk")[:RUNS_SHOWN],
    )

"""The pages that pause and resume a table, a source or everything."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from common import formats
from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.model_admin import url_of
from rounds import pausing
from tables.models import Pause, Source, Table
from tables.staff_log import Act

EVERYTHING = gettext_lazy("every table")


def pauses_on(table: Table | None) -> list[Pause]:
    """Return the pauses in force on a table, for `backoffice/floor/pause.html`."""
    if table is None:
        return []
    source_id = table.source_table.source_id if table.source_table else 0
    pauses = Pause.objects.select_related("by", "source", "table")
    return [each for each in pauses if each.covers(table, source_id)]


def pause(request: HttpRequest, *, table: Table | None = None, source: Source | None = None) -> HttpResponse:
    what = table or source

    def perform(act: Act, values: dict[str, Any]) -> str:
        pausing.pause(act=act, table=table, source=source)
        return _("Paused %(name)s.") % {"name": what or EVERYTHING}

    return action_page(
        request,
        permission="tables.add_pause",
        title=_("Pause %(name)s") % {"name": what or EVERYTHING},
        intro=_("Bets stop at once. Rounds in progress still settle, and a studio cannot undo it."),
        perform=perform,
        back=url_of(what) if what else reverse("admin:index"),
        button=_("Pause"),
        danger=True,
    )


def resume(request: HttpRequest, *, table: Table | None = None, source: Source | None = None) -> HttpResponse:
    what = table or source

    def perform(act: Act, values: dict[str, Any]) -> str:
        pausing.resume(act=act, table=table, source=source)
        return _("Resumed %(name)s.") % {"name": what or EVERYTHING}

    pauses = Pause.objects.filter(table=table, source=source).order_by("pk")
    reasons = (f"{each.get_reason_display()} ({formats.recent_time(each.at)})" for each in pauses)
    why = {_("Paused because"): " ".join(reasons)}
    return action_page(
        request,
        permission="tables.delete_pause",
        title=_("Resume %(name)s") % {"name": what or EVERYTHING},
        intro=_("Bets start with the next round, wherever no other pause is in force."),
        facts=why if pauses else {},
        depends_on=why,
        perform=perform,
        back=url_of(what) if what else reverse("admin:index"),
        button=_("Resume"),
    )

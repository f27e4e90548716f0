"""The home page. Its script fetches the live part again every second."""

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from cutcard.backoffice.floor import board_state
from cutcard.backoffice.kit.pages import page, require
from settlement.models import Dispute
from settlement.reports import revenue
from tables.models import Pause

#: Of the discovered tables and the open disputes, the board lists this many and counts the rest.
LISTED = 4
LIVE_PART = "backoffice/floor/board_live.html"


def home(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perm("tables.view_table"):
        return page(request, "backoffice/staff/no_role.html", title=_("Welcome"))
    return page(request, "backoffice/floor/board.html", title=_("Board"), **_context(), **_revenue(request))


def live(request: HttpRequest) -> HttpResponse:
    require(request, "tables.view_table")
    return TemplateResponse(request, LIVE_PART, _context())


def _revenue(request: HttpRequest) -> dict[str, object]:
    """Return today's revenue charts, which are no part of what is fetched again."""
    if not request.user.has_perm("settlement.view_tally"):
        return {}
    now = timezone.localtime()
    return {"revenue": revenue.by_operator_in_each_currency(now.date()), "revenue_at": now}


def _context() -> dict[str, object]:
    state = board_state.read(timezone.now())
    disputes = Dispute.objects.filter(closed_at=None)
    everything = Pause.objects.filter(table=None, source=None).select_related("by")
    return {
        "board": state,
        "discovered": state.discovered[:LISTED],
        "disputes": disputes.select_related("source_table__source").order_by("-at_stake", "opened_at")[
            :LISTED
        ],
        "open_disputes": disputes.count(),
        "pause": everything.first(),
    }

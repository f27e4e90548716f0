"""The dispute queue, and the URLs of each kind of dispute's page."""

from collections.abc import Callable

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Count, Min, OuterRef, Q, QuerySet, Subquery, Sum
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from cutcard.backoffice.finance.disputes import decisions, findings
from cutcard.backoffice.finance.disputes.page import add_note, assign
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.paging import newest_first
from settlement.disputes.decisions import awaiting_approval
from settlement.models import Dispute, Note

DISPUTE_PAGES: dict[str, Callable[[HttpRequest, Dispute], HttpResponse]] = {
    Dispute.Kind.HELD: decisions.detail,
    Dispute.Kind.CORRECTION: decisions.detail,
    Dispute.Kind.CONTEST: decisions.detail,
    Dispute.Kind.STAFF: decisions.detail,
    Dispute.Kind.FINDING: findings.detail,
}
ORDERS = {"money": ("-at_stake", "opened_at", "pk"), "age": ("opened_at", "pk")}


@admin.register(Dispute)
class DisputeAdmin(BackOfficeAdmin):
    row_views = ("assign", "note", "decide", "approve", "reject", "movements", "confirm", "dismiss", "fix")
    edit_views = ("assign", "fix")
    assign = staticmethod(assign)
    note = staticmethod(add_note)
    decide = staticmethod(decisions.decide)
    approve = staticmethod(decisions.approve)
    reject = staticmethod(decisions.reject)
    movements = staticmethod(decisions.movements)
    confirm = staticmethod(findings.confirm)
    dismiss = staticmethod(findings.dismiss)
    fix = staticmethod(findings.fix)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Dispute]:
        return Dispute.objects.select_related(
            "source_table__source", "round__shoe", "finding__round", "player", "owner", "opened_by"
        )

    def detail(self, request: HttpRequest, row: Dispute) -> HttpResponse:
        return DISPUTE_PAGES[row.kind](request, row)

    def listing(self, request: HttpRequest) -> HttpResponse:
        awaiting = awaiting_approval()
        newest_note = Note.objects.filter(dispute=OuterRef("pk")).order_by("-pk").values("text")[:1]
        disputes = self.get_queryset(request).annotate(note=Subquery(newest_note))
        views = {
            "open": (pgettext("dispute", "Open"), Q()),
            "mine": (_("Mine"), Q(owner=request.user.pk)),
            "unowned": (_("Unowned"), Q(owner=None)),
            "approval": (_("Awaiting approval"), Q(pk__in=awaiting)),
        }
        figures = Dispute.objects.filter(closed_at=None).aggregate(
            total=Sum("at_stake", default=0),
            oldest=Min("opened_at"),
            **{name: Count("pk", filter=which or None) for name, (_title, which) in views.items()},
        )
        tabs = [(name, title, figures[name]) for name, (title, _which) in views.items()]

        show = request.GET["show"] if request.GET.get("show") in (*views, "closed") else "open"
        order = request.GET["order"] if request.GET.get("order") in ORDERS else "money"
        if show == "closed":
            closed = newest_first(request, disputes.exclude(closed_at=None))
            shown = {"rows": closed.rows, "page": closed}
        else:
            queue = disputes.filter(views[show][1], closed_at=None).order_by(*ORDERS[order])
            shown = {"rows": Paginator(queue, self.list_per_page).get_page(request.GET.get("page"))}
        return page(
            request,
            "backoffice/finance/disputes/queue.html",
            title=_("Disputes"),
            figures=figures,
            tabs=[*tabs, ("closed", pgettext("dispute", "Closed"), None)],
            awaiting=awaiting,
            show=show,
            order=order,
            **shown,
        )

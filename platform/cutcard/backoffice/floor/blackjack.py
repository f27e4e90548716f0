"""Blackjack rounds, and the camera's messages that were rejected."""

from django.contrib import admin
from django.db.models import Count, Prefetch, Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext, pgettext_lazy

from common import formats
from cutcard.backoffice.finance.disputes import findings, opening
from cutcard.backoffice.finance.disputes.page import DECIDE
from cutcard.backoffice.floor.field_mapping.preview import BODY_SHOWN, readable
from cutcard.backoffice.floor.table_settings_form import labelled_values
from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, url_of
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.paging import newest_first
from rounds import table_settings
from rounds.blackjack import revisions
from rounds.models import BlackjackFinding, BlackjackRound, VisionMessage
from rounds.models.blackjack import UNDECIDED
from settlement import search
from tables.staff_log import Act

Status = BlackjackRound.Status

UNDECIDED_TAB = "undecided"
TABS = {
    "": gettext_lazy("All"),
    Status.REVIEW: gettext_lazy("With findings"),
    UNDECIDED_TAB: gettext_lazy("Awaiting a ruling"),
    Status.WAITING: pgettext_lazy("blackjack status", "Waiting"),
    Status.FAILED: pgettext_lazy("blackjack status", "Failed"),
}


@admin.register(BlackjackRound)
class BlackjackRoundAdmin(BackOfficeAdmin):
    row_views = ("fix", "rule", "retry", "dispute")
    edit_views = ("fix",)
    dispute = staticmethod(opening.on_blackjack_round)

    def get_queryset(self, request: HttpRequest) -> QuerySet[BlackjackRound]:
        return BlackjackRound.objects.select_related("source_table__source", "table", "outcome")

    def listing(self, request: HttpRequest) -> HttpResponse:
        status = request.GET.get("status", "")
        status = status if status in TABS else ""
        rounds = self.get_queryset(request).filter(_in_tab(status), _of_table(request))
        if wanted := request.GET.get("q", "").strip():
            rounds = rounds.filter(search.blackjack_id(wanted))
        standing = BlackjackFinding.objects.filter(cleared_in=None).order_by("pk")
        found = newest_first(
            request, rounds.prefetch_related(Prefetch("findings", standing, "standing_findings"))
        )
        if wanted and len(found.rows) == 1 and not found.newest:
            return HttpResponseRedirect(url_of(found.rows[0]))
        return page(
            request,
            "backoffice/floor/blackjack/rounds.html",
            title=pgettext("game", "Blackjack"),
            page=found,
            tabs=TABS,
            status=status,
            q=wanted,
        )

    def detail(self, request: HttpRequest, round_: BlackjackRound) -> HttpResponse:
        return page(
            request,
            "backoffice/floor/blackjack/round.html",
            title=str(round_),
            original=round_,
            round=round_,
            findings=findings.with_decisions(round_.findings.order_by("pk")),
            notes=[] if round_.message.pruned_at else list(map(formats.translated, round_.as_read.notes)),
            revisions=round_.outcomes.select_related("by").order_by("rev"),
            rules=labelled_values(table_settings.load(round_.terms_id)) if round_.terms_id else {},
            awaiting_ruling=findings.awaiting_ruling(round_),
            may_decide=request.user.has_perm(DECIDE),
        )

    def fix(self, request: HttpRequest, round_: BlackjackRound) -> HttpResponse:
        return findings.fix_card(request, round_, back=url_of(round_))

    def rule(self, request: HttpRequest, round_: BlackjackRound) -> HttpResponse:
        return findings.rule_without_dispute(request, round_)

    def retry(self, request: HttpRequest, round_: BlackjackRound) -> HttpResponse:
        def perform(act: Act, values: object) -> str:
            revisions.retry(round_, act=act)
            return _("A worker will try the round again.")

        return action_page(
            request,
            permission="tables.change_table",
            title=_("Check the round again"),
            intro=_("Do this once the fault that the worker logged has been fixed."),
            perform=perform,
            back=url_of(round_),
            button=_("Retry"),
        )


@admin.register(VisionMessage)
class VisionMessageAdmin(BackOfficeAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[VisionMessage]:
        return VisionMessage.objects.select_related("source", "source_table", "recovery").defer("body")

    def listing(self, request: HttpRequest) -> HttpResponse:
        messages = self.get_queryset(request).filter(_of_table(request))
        noise = messages.filter(kind=VisionMessage.Kind.NOISE).values("source__name", "source_table__name")
        return page(
            request,
            "backoffice/floor/blackjack/messages.html",
            title=_("Camera messages"),
            page=newest_first(request, messages.filter(kind=VisionMessage.Kind.REJECTED)),
            noise=noise.annotate(count=Count("pk")).order_by("-count")[:20],
        )

    def detail(self, request: HttpRequest, message: VisionMessage) -> HttpResponse:
        body = bytes(message.body)
        read_as = message.recovery.message_id if hasattr(message, "recovery") else message.pk
        return page(
            request,
            "backoffice/floor/blackjack/message.html",
            title=str(message),
            original=message,
            text=readable(body),
            round=BlackjackRound.objects.filter(message=read_as).first(),
            not_shown=max(len(body) - BODY_SHOWN, 0),
        )


def _in_tab(tab: str) -> Q:
    if tab == UNDECIDED_TAB:
        return Q(pk__in=BlackjackFinding.objects.filter(UNDECIDED).values("round"))
    if tab == Status.REVIEW:
        by_staff = BlackjackFinding.objects.filter(code=BlackjackFinding.BY_STAFF).values("round")
        return Q(pk__in=BlackjackRound.objects.filter(status=tab).values("pk").union(by_staff, all=True))
    return Q(status=tab) if tab else Q()


def _of_table(request: HttpRequest) -> Q:
    wanted = request.GET.get("source_table", "")
    return Q(source_table=int(wanted)) if wanted.isdecimal() and len(wanted) < 19 else Q()

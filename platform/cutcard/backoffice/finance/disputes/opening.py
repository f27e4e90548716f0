"""The form with which a table admin or finance opens a dispute on a round."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _

from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.model_admin import url_of
from cutcard.backoffice.kit.templatetags.blackjack import verdict
from cutcard.backoffice.kit.templatetags.round_parts import round_status
from rounds.models import BlackjackRound, Round
from settlement.disputes import opening
from settlement.models import Dispute
from tables.staff_log import Act

OPEN = "settlement.open_dispute"


class OpeningForm(ReasonForm):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields["reason"].help_text = _("Say what was reported, and by whom. Only staff see it.")


def on_round(request: HttpRequest, round_: Round) -> HttpResponse:
    if round_.is_finished:
        intro = _("What has been paid stands until finance decides. Players see that it is under review.")
    else:
        intro = _(
            "The round takes no more bets and is held: nothing is paid until finance decides, "
            "or the studio cancels it. The table plays on."
        )
    return _page(
        request,
        round_,
        partial(opening.on_round, round_),
        disputes=round_.disputes.filter(player=None),
        status=round_status(round_),
        intro=intro,
    )


def on_blackjack_round(request: HttpRequest, round_: BlackjackRound) -> HttpResponse:
    return _page(
        request,
        round_,
        partial(opening.on_blackjack_round, round_),
        disputes=opening.by_staff(round_),
        status=verdict(round_.status),
        intro=_("Your report becomes a finding, which finance confirms or dismisses. No wallet is touched."),
    )


def _page(
    request: HttpRequest,
    round_: Round | BlackjackRound,
    open_dispute: Callable[..., opening.Opened],
    *,
    disputes: QuerySet[Dispute],
    status: str,
    intro: str,
) -> HttpResponse:
    """Show the form. `disputes` are the round's own, of which an open one would take the reason."""

    def perform(act: Act, values: object) -> str | HttpResponse:
        dispute, is_new = open_dispute(act=act)
        if is_new:
            done = _("%(dispute)s is open, and waits for finance.") % {"dispute": dispute}
        else:
            done = _("Your reason is added to %(dispute)s, which was already open.") % {"dispute": dispute}
        if not request.user.has_perm("settlement.view_dispute"):
            return done
        messages.success(request, done)
        return HttpResponseRedirect(url_of(dispute))

    if already := disputes.filter(closed_at=None).first():
        intro = _("%(dispute)s is open. Your reason is added to it for finance.") % {"dispute": already}
    title = _("Add to the dispute") if already else _("Open a dispute")
    return action_page(
        request,
        permission=OPEN,
        title=title,
        intro=intro,
        facts={_("Round"): round_, _("Table"): round_.table or round_.source_table, _("Status"): status},
        form=OpeningForm,
        # Somebody else may have reported the same, and finance may have decided it since.
        depends_on={_("Closed disputes"): disputes.exclude(closed_at=None).count()},
        perform=perform,
        back=url_of(round_),
        button=title,
    )

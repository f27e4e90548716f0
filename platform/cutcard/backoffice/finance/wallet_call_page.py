"""One wallet call's page, and finance's actions on calls."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, pgettext

from common import formats
from common.errors import Refusal
from cutcard.backoffice.finance.row_lists import newest_of
from cutcard.backoffice.kit.actions import ReasonForm, action_page, submit
from cutcard.backoffice.kit.model_admin import history_of, url_of
from cutcard.backoffice.kit.pages import page, require
from settlement import allowances, proposals
from settlement.models import Closing, Operator, Outcome, WalletCall
from settlement.wallets import outbox, remedies
from tables.staff_log import Act

SEND = "settlement.change_walletcall"
RELATED_SHOWN = CLOSINGS_SHOWN = 20


class AnswerForm(ReasonForm):
    #: So that an old tab cannot answer a later closing of the same call.
    closing = forms.IntegerField(widget=forms.HiddenInput)


class OperatorForm(ReasonForm):
    operator = forms.ModelChoiceField(Operator.seamless().order_by("name"), label=gettext_lazy("Operator"))


def show(request: HttpRequest, call: WalletCall, *, typed: AnswerForm | None = None) -> HttpResponse:
    """Show the call. `typed` is a refused form, shown again so that its input is not lost."""
    same_round = call.player.wallet_calls.filter(round=call.round_id).exclude(pk=call.pk)
    related = same_round.prefetch_related("player__currency").order_by((F("pk") + 0).desc())
    context: dict[str, Any] = {}
    # A closing, like the staff log, has the names and reasons of staff.
    if request.user.has_perm("settlement.view_closing"):
        proposals.mark_read(call.closings.all(), request.user.pk)
        closings = list(call.closings.select_related("by", "second").order_by("-pk")[:CLOSINGS_SHOWN])
        pending = next((each for each in closings if each.state == Closing.State.PENDING), None)
        reason = typed and typed["reason"].value()
        is_same = typed and pending and typed["closing"].value() == str(pending.pk)
        context = {
            "closings": closings,
            "form": typed if is_same else AnswerForm(initial={"closing": pending and pending.pk}),
            "unsaved": None if is_same and not call.ended_at else reason,
            "history": history_of(call),
        }
    return page(
        request,
        "backoffice/finance/wallet_calls/call.html",
        title=str(call),
        original=call,
        call=call,
        now=timezone.now(),
        waits_behind=outbox.waits_behind(call),
        held_up=outbox.held_up_by(call),
        is_on_hold=remedies.awaiting_approval().filter(pk=call.pk).exists(),
        was_done_too=call.state == WalletCall.State.CLOSED
        and call.tries.filter(outcome=Outcome.DONE).exists(),
        rollback=call.rollbacks.first(),
        related=related[:RELATED_SHOWN] if call.round_id else [],
        page=newest_of(request, call.tries.all()),
        **context,
    )


def send(request: HttpRequest, call: WalletCall) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        remedies.send_again(call, act=act)
        if earlier := outbox.waits_behind(call):
            return _("This call is due, but it waits until %(call)s is done or closed.") % {"call": earlier}
        return _("This call is being sent again. Reload the page to see the wallet's answer.")

    return _action_page(
        request,
        call,
        permission=SEND,
        title=_("Send this %(call)s again") % {"call": call.get_name_display().lower()},
        intro=_("It goes now, with the same id and body, so the wallet applies it only once."),
        perform=perform,
        button=_("Send again"),
    )


def close(request: HttpRequest, call: WalletCall) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        if remedies.close(call, act=act).state == Closing.State.PENDING:
            return _("Your closing is waiting for a second person. The call is not sent meanwhile.")
        return _("This call is closed, and is never sent again.")

    currency = call.player.currency
    alone = allowances.read(request.user.pk, timezone.now()).left_for(call.player_id)
    needs_second = abs(call.amount) / currency.scale > alone
    return _action_page(
        request,
        call,
        permission="settlement.add_closing",
        title=_("Close this %(call)s as settled outside Cutcard") % {"call": call.get_name_display().lower()},
        intro=_("Cutcard never sends it again, and this cannot be undone. The ledger does not change."),
        alone=int(alone * currency.scale),
        is_closing=True,
        held_up=outbox.held_up_by(call),
        depends_on={
            _("State"): call.get_state_display(),
            _("Second person"): pgettext("second person", "needed")
            if needs_second
            else pgettext("second person", "none"),
        },
        perform=perform,
        button=_("Send for approval") if needs_second else _("Close call"),
        danger=True,
    )


def approve(request: HttpRequest, call: WalletCall) -> HttpResponse:
    return _answer(request, call, remedies.approve, _("This call is closed, and is never sent again."))


def reject(request: HttpRequest, call: WalletCall) -> HttpResponse:
    if call.is_debt:
        done = _("The closing is set aside. The debt stays open.")
    else:
        done = _("The closing is set aside. The call is being sent again.")
    return _answer(request, call, remedies.reject, done)


def send_all(request: HttpRequest) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        count = remedies.send_all_again(data["operator"], act=act)
        done = ngettext(
            "Sending %(number)s call to %(operator)s again.",
            "Sending %(number)s calls to %(operator)s again.",
            count,
        )
        return done % {"number": formats.number(count), "operator": data["operator"]}

    return action_page(
        request,
        permission=SEND,
        title=_("Send an operator's stuck calls again"),
        intro=_(
            "They go now, and do not wait for their next try. The wallet applies each only once. "
            "Debts, and calls whose closing awaits approval, are left as they are."
        ),
        form=partial(OperatorForm, initial={"operator": request.GET.get("operator")}),
        perform=perform,
        back=reverse("admin:settlement_walletcall_changelist"),
        button=_("Send again"),
    )


def _action_page(request: HttpRequest, call: WalletCall, **details: Any) -> HttpResponse:
    require(request, details["permission"])
    # A link on an old page must not invite anybody to settle by hand what the wallet has since done.
    if request.method != "POST":
        try:
            remedies.check_free(call)
        except Refusal as refusal:
            messages.error(request, refusal.detail)
            return redirect(url_of(call))
    template = "backoffice/finance/wallet_calls/action.html"
    return action_page(request, template=template, original=call, call=call, back=url_of(call), **details)


def _answer(request: HttpRequest, call: WalletCall, answer: Callable[..., None], done: str) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        answer(get_object_or_404(call.closings, pk=data["closing"]), act=act)
        return done

    require(request, "settlement.change_closing")
    form = AnswerForm(request.POST) if request.method == "POST" else None
    return (form and submit(request, form, perform, back=url_of(call))) or show(request, call, typed=form)

"""The page of a dispute about a round with bets: the evidence, each choice's preview, and the decision."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from common import formats
from common.errors import Refusal
from cutcard.backoffice.finance.disputes.hand_form import HandForm
from cutcard.backoffice.finance.disputes.page import DECIDE, dispute_page, submit_on_page
from cutcard.backoffice.kit import csv_export
from cutcard.backoffice.kit.actions import Perform, ReasonForm
from cutcard.backoffice.kit.model_admin import url_of
from cutcard.backoffice.kit.pages import require
from cutcard.backoffice.kit.templatetags.round_parts import visible_cards
from rounds import revisions
from rounds.models import Round
from settlement import allowances, search
from settlement.disputes import choices, decisions, previews
from settlement.disputes.choices import Choice, Option
from settlement.models import Bet, Decision, Dispute
from tables.staff_log import Act

PLAYERS_SHOWN = 20
RELATED_SHOWN = 10


class DecisionForm(ReasonForm):
    choice = forms.CharField(
        error_messages={"required": gettext_lazy("Choose what should happen to the round.")}
    )
    basis = forms.CharField()
    #: The choices for which the page said that a second person must approve.
    proposals = forms.CharField(required=False)
    no_clawback = forms.BooleanField(required=False, label=gettext_lazy("Without clawback"))
    answer = forms.CharField(
        label=gettext_lazy("Answer to the player"),
        required=False,
        max_length=1000,
        widget=forms.Textarea({"rows": 2}),
        help_text=gettext_lazy("The player reads this. Left empty, they are told the round's outcome."),
    )


def detail(request: HttpRequest, dispute: Dispute, *, typed: forms.Form | None = None) -> HttpResponse:
    """Show the dispute. `typed` is a refused form, shown again so that its input is not lost."""
    round_ = dispute.round
    assert round_
    history = list(dispute.decisions.select_related("by", "second", "revision").order_by("pk"))
    bets = Bet.objects.filter(round=round_)
    context: dict[str, Any] = {
        "round": round_,
        "history": history,
        "size": bets.aggregate(bets=Count("pk"), players=Count("player", distinct=True)),
        "related": round_.disputes.exclude(pk=dispute.pk).select_related("player")[:RELATED_SHOWN],
        "typed": typed,
        "own_bets": dispute.player and bets.filter(player=dispute.player).select_related("currency")[:50],
    }
    try:
        decisions.require_decidable(dispute, round_)
    except Refusal as refusal:
        context["not_yet"] = None if dispute.closed_at else refusal.detail
    else:
        last_cards = context["last_cards"] = _last_cards(round_)
        context |= _decision_context(request, dispute, history, HandForm(request, round_, last_cards), typed)
    return dispute_page(request, dispute, "backoffice/finance/disputes/round.html", **context)


def decide(request: HttpRequest, dispute: Dispute) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        assert dispute.round
        choice, _dash, revision = data["choice"].partition("-")
        hand = HandForm(request, dispute.round)
        if choice == Choice.ENTER and not hand.is_previewed:
            detail = _("You changed a card after the preview, so nothing was decided. Check the new preview.")
            raise Refusal("STALE_PREVIEW", detail)
        decision = decisions.decide(
            dispute,
            choice=choice,
            revision_id=search.as_id(revision),
            result=hand.option and hand.option.effect.result,
            clawback=not data["no_clawback"],
            answer=data["answer"],
            basis=data["basis"],
            propose=data["choice"] in data["proposals"].split(),
            act=act,
        )
        if decision.state == Decision.State.PENDING:
            return _("Your decision is waiting for a second person. No money has moved yet.")
        return _("%(dispute)s is decided.") % {"dispute": dispute}

    if "by_hand" in request.POST and dispute.round:  # only a preview, which keeps what has been typed
        require(request, DECIDE)
        typed = request.POST.dict() | {"choice": Choice.ENTER}
        return detail(request, dispute, typed=DecisionForm(initial=typed))
    return _submit(request, dispute, DecisionForm, perform)


class ApprovalForm(ReasonForm):
    decision = forms.IntegerField()


def approve(request: HttpRequest, dispute: Dispute) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        decisions.approve(_decision(dispute, data["decision"]), act=act)
        return _("%(dispute)s is decided.") % {"dispute": dispute}

    return _submit(request, dispute, ApprovalForm, perform)


def reject(request: HttpRequest, dispute: Dispute) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        decisions.reject(_decision(dispute, data["decision"]), act=act)
        return _("The decision is set aside, and the dispute stays open.")

    return _submit(request, dispute, ApprovalForm, perform)


def movements(request: HttpRequest, dispute: Dispute) -> HttpResponse:
    """Return every player's change under one choice, as CSV."""
    round_ = dispute.round
    options = _options(round_, HandForm(request, round_), _pending(dispute)) if round_ else []
    option = next((each for each in options if each.key == request.GET.get("choice")), None)
    if not (round_ and option) or dispute.closed_at:
        messages.error(request, _("That is not one of this dispute's choices any more."))
        return HttpResponseRedirect(url_of(dispute))
    seen = previews.for_choice(round_, option, players=csv_export.MAX_ROWS)
    if seen.player_count > csv_export.MAX_ROWS:
        too_many = _("A file holds %(most)s players, and this choice has more.")
        messages.error(request, too_many % {"most": formats.number(csv_export.MAX_ROWS)})
        return HttpResponseRedirect(url_of(dispute))
    header = ["Player", "Operator", "Currency", "Change", "Balance after"]
    header += ["Change without clawback", "Goodwill without clawback"]
    rows = (
        [
            *(player.external_id, player.operator.name, player.currency_id),
            player.currency.to_major_units(amount),
            None if player.operator.is_seamless else player.currency.to_major_units(balance_after),
            *map(player.currency.to_major_units, (lenient.amount, lenient.goodwill)),
        ]
        for (player, amount, _goodwill, balance_after), lenient in zip(
            seen.players, seen.without_clawback().players, strict=True
        )
    )
    return csv_export.download(f"dispute-{dispute.pk}-{option.key}", header, rows)


def _submit(request: HttpRequest, dispute: Dispute, kind: type[forms.Form], perform: Perform) -> HttpResponse:
    require(request, DECIDE)
    if dispute.round is None:
        return HttpResponseRedirect(url_of(dispute))
    form = kind(request.POST)
    if done := submit_on_page(request, dispute, form, perform):
        return done
    if form.errors:
        messages.error(request, _("Nothing was decided, because the form is not complete."))
    return detail(request, Dispute.objects.get(pk=dispute.pk), typed=form)


def _decision_context(
    request: HttpRequest, dispute: Dispute, history: list[Decision], hand: HandForm, typed: forms.Form | None
) -> dict[str, Any]:
    round_ = hand.round
    # The basis is read before the previews: should the round change between them, a decision is refused.
    basis = choices.basis(round_)
    pending = next((each for each in history if each.state == Decision.State.PENDING), None)
    if pending and pending.basis == basis:
        option = decisions.option_of(round_, pending, timezone.now())
        proposed = previews.for_choice(round_, option, players=PLAYERS_SHOWN)
        return {
            "pending": pending,
            "proposed": proposed if pending.clawback else proposed.without_clawback(),
            "others": [
                previews.for_choice(round_, other, players=0)
                for other in choices.options(round_, timezone.now())
                if other.key != option.key
            ],
            "form": typed if isinstance(typed, ApprovalForm) else ApprovalForm(initial=_reason_of(typed)),
        }
    shown = [previews.for_choice(round_, option, players=PLAYERS_SHOWN) for option in _options(round_, hand)]
    form = typed if isinstance(typed, DecisionForm) else DecisionForm(initial=_reason_of(typed))
    is_large = choices.needs_approval(round_, (each.preview for each in shown))
    proposals = [each.option.key for each in shown]
    if not is_large:
        allowance = allowances.read(request.user.pk, timezone.now())
        proposals = choices.over_allowance(
            dispute, [(each.option, each.preview) for each in shown], allowance
        )
    # Whoever chose on a preview that has since changed must choose again.
    chosen = form["choice"].value() if form["basis"].value() == basis else None
    return {
        "basis": basis,
        "overtaken": pending,
        "choices": shown,
        "takes_back": any(each.takes_back for each in shown),
        "needs_approval": is_large,
        "proposals": proposals,
        "threshold": int(settings.APPROVAL_THRESHOLD * 100),
        "hand": hand,
        "form": form,
        "chosen": chosen if form.is_bound else Choice.ENTER,
    }


def _reason_of(typed: forms.Form | None) -> dict[str, str]:
    return {"reason": typed["reason"].value()} if typed else {}


def _options(round_: Round, hand: HandForm, pending: Decision | None = None) -> list[Option]:
    options = choices.options(round_, timezone.now())
    if hand.option:
        options.append(hand.option)
    elif pending and pending.choice == Choice.ENTER:
        options.append(decisions.option_of(round_, pending, timezone.now()))
    return options


def _pending(dispute: Dispute) -> Decision | None:
    return dispute.decisions.filter(state=Decision.State.PENDING).first()


def _decision(dispute: Dispute, pk: int) -> Decision:
    if decision := dispute.decisions.filter(pk=pk).first():
        return decision
    raise Refusal("NOT_FOUND", _("This dispute has no such decision."), 404)


def _last_cards(round_: Round) -> Mapping[str, str | None]:
    """Return the cards of the newest result that has any, or else those of the `card` events."""
    for revision in reversed(revisions.for_round(round_)):
        if revision.result and (cards := round_.rulebook.cards(round_.read(revision.result))):
            return cards
    return visible_cards(round_)

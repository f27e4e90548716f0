"""The page of a dispute about a blackjack finding: confirm it, dismiss it, or fix a misread card."""

from collections import defaultdict
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Prefetch, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from common.errors import Refusal
from cutcard.backoffice.finance.disputes.page import DECIDE, dispute_page
from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.model_admin import url_of
from cutcard.backoffice.kit.pages import require
from cutcard.backoffice.kit.templatetags.blackjack import face
from rounds import table_settings
from rounds.blackjack.cards import placed_cards
from rounds.models import BlackjackFinding, BlackjackOutcome, BlackjackRound
from rounds.models.blackjack import UNDECIDED
from settlement.disputes import findings
from settlement.models import Dispute
from tables.staff_log import Act

Ruling = BlackjackFinding.Ruling


class FixForm(ReasonForm):
    rev = forms.IntegerField(label=gettext_lazy("Revision"), widget=forms.HiddenInput)
    address = forms.ChoiceField(label=gettext_lazy("The card that was misread"))
    label = forms.CharField(
        label=gettext_lazy("What it really was"),
        max_length=3,
        help_text=gettext_lazy(
            "Rank and suit, such as 10H or KS. Give a doubtful card its own name to vouch for it."
        ),
    )

    def __init__(self, round_: BlackjackRound, data: Any) -> None:
        super().__init__(data, initial={"rev": round_.outcome.rev if round_.outcome else 0})
        choices = [("", _("Choose a card"))]
        min_certainty = table_settings.for_blackjack(round_.terms_id).min_certainty
        for address, seat, card in placed_cards(round_.as_fixed):
            is_doubtful = card.is_doubtful(min_certainty)
            label = _("%(hand)s: %(card)s (doubtful)") if is_doubtful else _("%(hand)s: %(card)s")
            choices.append((address, label % {"hand": _whose(seat), "card": face(card.label)}))
        self.fields["address"].choices = choices  # type: ignore[attr-defined]


class RulingForm(ReasonForm):
    finding = forms.ModelChoiceField[BlackjackFinding](None, label=gettext_lazy("Finding"), empty_label=None)
    ruling = forms.ChoiceField(label=gettext_lazy("Ruling"), choices=Ruling.choices, widget=forms.RadioSelect)

    def __init__(self, round_: BlackjackRound, data: Any) -> None:
        super().__init__(data)
        self.fields["finding"].queryset = awaiting_ruling(round_)  # type: ignore[attr-defined]


def awaiting_ruling(round_: BlackjackRound) -> QuerySet[BlackjackFinding]:
    """Return the findings that still need a ruling but have no dispute, because they became incidents."""
    return round_.findings.filter(UNDECIDED, dispute=None).order_by("pk")


def with_decisions(rows: QuerySet[BlackjackFinding]) -> QuerySet[BlackjackFinding]:
    """Load what a page needs to say where each finding went, and who ruled on it or cleared it."""
    outcomes = BlackjackOutcome.objects.select_related("by").defer("body")
    return rows.select_related("round", "dispute", "incident", "ruled_by").prefetch_related(
        Prefetch("round__outcomes", outcomes)
    )


def detail(request: HttpRequest, dispute: Dispute) -> HttpResponse:
    finding = _finding(dispute)
    return dispute_page(
        request, dispute, "backoffice/finance/disputes/finding.html", finding=finding, round=finding.round
    )


def confirm(request: HttpRequest, dispute: Dispute) -> HttpResponse:
    intro = _("It happened as the camera saw it. A mispay stays in the report. No wallet is touched.")
    if _finding(dispute).code == BlackjackFinding.BY_STAFF:
        intro = _("It happened as it was reported. The published outcome stays, and no wallet is touched.")
    title, button = _("Confirm the finding"), pgettext("finding", "Confirm")
    return _rule(request, dispute, Ruling.CONFIRMED, title=title, intro=intro, button=button)


def dismiss(request: HttpRequest, dispute: Dispute) -> HttpResponse:
    intro = _("Nothing was wrong. A mispay is taken out of the report, and the published outcome stays.")
    if _finding(dispute).code == BlackjackFinding.BY_STAFF:
        intro = _("Nothing was wrong. The round's other findings stay as they are.")
    title, button = _("Dismiss the finding"), pgettext("finding", "Dismiss")
    return _rule(request, dispute, Ruling.DISMISSED, title=title, intro=intro, button=button)


def fix(request: HttpRequest, dispute: Dispute) -> HttpResponse:
    return fix_card(request, _finding(dispute).round, back=url_of(dispute))


def fix_card(request: HttpRequest, round_: BlackjackRound, *, back: str) -> HttpResponse:
    require(request, DECIDE)
    try:
        round_.message.require_body()
    except Refusal as refusal:
        messages.error(request, refusal.detail)
        return HttpResponseRedirect(back)

    def perform(act: Act, values: dict[str, Any]) -> str:
        fix = {name: values[name] for name in ("address", "label", "rev")}
        revised = findings.fix_card(round_, **fix, act=act)
        done = _("The outcome is now %(revision)s. Findings cleared: %(cleared)s. New findings: %(new)s.")
        return done % {
            "revision": revised.outcome,
            "cleared": len(revised.cleared),
            "new": len(revised.raised),
        }

    return action_page(
        request,
        permission=DECIDE,
        title=_("Fix a misread card"),
        intro=_("The round is checked again, and its outcome is published as the next revision."),
        template="backoffice/finance/disputes/fix_card.html",
        form=partial(FixForm, round_),
        depends_on=_cards(round_),
        perform=perform,
        back=back,
        button=_("Fix the card"),
        round=round_,
    )


def rule_without_dispute(request: HttpRequest, round_: BlackjackRound) -> HttpResponse:
    def perform(act: Act, values: dict[str, Any]) -> str:
        findings.rule(values["finding"], Ruling(values["ruling"]), act=act)
        return _ruled(values["ruling"])

    return action_page(
        request,
        permission=DECIDE,
        title=_("Confirm or dismiss a finding"),
        intro=_("A mispay that is dismissed is taken out of the report. The published outcome stays."),
        facts={_("Round"): round_},
        form=partial(RulingForm, round_),
        perform=perform,
        back=url_of(round_),
        button=_("Save the ruling"),
    )


def _cards(round_: BlackjackRound) -> dict[str, str]:
    hands: dict[str, list[str]] = defaultdict(list)
    for _address, seat, card in placed_cards(round_.as_fixed):
        hands[_whose(seat)].append(face(card.label))
    return {whose: " ".join(cards) for whose, cards in hands.items()}


def _whose(seat: int | None) -> str:
    return _("Seat %(seat)s") % {"seat": seat} if seat else pgettext("blackjack hand", "Dealer")


def _ruled(ruling: str) -> str:
    return _("The finding is confirmed.") if ruling == Ruling.CONFIRMED else _("The finding is dismissed.")


def _rule(
    request: HttpRequest, dispute: Dispute, ruling: Ruling, *, title: str, intro: str, button: str
) -> HttpResponse:
    finding = _finding(dispute)

    def perform(act: Act, values: object) -> str:
        findings.rule(finding, ruling, act=act)
        return _ruled(ruling)

    return action_page(
        request,
        permission=DECIDE,
        title=title,
        intro=intro,
        facts={_("Round"): finding.round, _("Finding"): finding.get_message_display()},
        perform=perform,
        back=url_of(dispute),
        button=button,
    )


def _finding(dispute: Dispute) -> BlackjackFinding:
    if dispute.finding is None:
        raise Http404
    return dispute.finding

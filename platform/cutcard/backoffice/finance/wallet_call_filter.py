"""The tabs and filters of the list of wallet calls. An index serves each of them that it can."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy
from django_stubs_ext import StrOrPromise

from cutcard.backoffice.finance.row_filters import RowFilter
from cutcard.backoffice.kit.pages import operator_of
from rounds.models import Round
from settlement import search
from settlement.models import Closing, Player, WalletCall
from settlement.models.wallet_calls import IS_DEBT
from settlement.wallets import remedies

State = WalletCall.State

ALL = "all"
#: Each tab's title and its calls. All but the last have only open calls.
TABS: dict[str, tuple[StrOrPromise, Callable[[datetime], QuerySet[WalletCall]]]] = {
    "attention": (_("Needs attention"), remedies.needing_attention),
    "approval": (_("Awaiting approval"), lambda _now: remedies.awaiting_approval()),
    "open": (pgettext_lazy("wallet call", "Open"), lambda _now: WalletCall.objects.filter(ended_at=None)),
    ALL: (_("All"), lambda _now: WalletCall.objects.all()),
}
#: The states that can be found without reading every call.
INDEXED_STATES = {
    State.UNANSWERED: Q(state=State.UNANSWERED, ended_at=None),
    State.CLOSED: Q(pk__in=Closing.objects.filter(state=Closing.State.APPLIED).values("call")),
    "debt": IS_DEBT,
}
#: More than any two of an installation's clocks differ by.
CLOCK_SLACK = timedelta(minutes=5)


class CallFilter(RowFilter):
    time_column = "created_at"
    operator_path = "operator"

    name = forms.ChoiceField(
        label=pgettext_lazy("wallet call", "Name"),
        choices=[("", _("All")), *WalletCall.Name.choices],
        required=False,
    )
    state = forms.ChoiceField(
        label=_("State"), choices=[("", _("All")), *State.choices, ("debt", _("Debt"))], required=False
    )
    external_id = forms.CharField(label=_("Player"), required=False, max_length=128)
    key = forms.CharField(label=_("Round key"), required=False, max_length=255)
    call = forms.CharField(label=_("Call id"), required=False, max_length=255)

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.tabs = {
            name: tab for name, tab in TABS.items() if name != "approval" or not operator_of(request)
        }
        is_linked = self.asked.keys() & {"player", "round", "call"}
        show = self.asked.pop("show", None)
        self.show = show if show in self.tabs else ALL if is_linked else "attention"

    @property
    def is_indexed(self) -> bool:
        asked = self.cleaned_data
        names_rows = any(asked[name] for name in ("external_id", "key", "call"))
        return super().is_indexed or self.show != ALL or names_rows or asked["state"] in INDEXED_STATES

    def condition(self) -> Q:
        asked, wanted = self.cleaned_data, super().condition()
        if self.show != ALL:
            wanted &= Q(pk__in=TABS[self.show][1](timezone.now()).values("pk"), ended_at=None)
        if asked["name"]:
            wanted &= Q(name=asked["name"])
        if asked["state"]:
            wanted &= INDEXED_STATES.get(asked["state"], Q(state=asked["state"]))
        if asked["external_id"]:
            wanted &= Q(player__in=list(Player.objects.filter(external_id=asked["external_id"])))
        if asked["key"]:
            rounds = Round.objects.filter(key=asked["key"])[: search.MAX_MATCHES]
            wanted &= Q(Q(pk__in=[]), *map(in_round, rounds), _connector=Q.OR)
        if asked["call"]:
            wanted &= Q(key=asked["call"])
        return wanted


def in_round(round_: Round) -> Q:
    """Return a filter for a round's calls.

    Calls are indexed by player and by time, and not by round. A player who has a call in a round has a debit
    from the time that it was in play.
    """
    in_play = WalletCall.objects.filter(round=round_, created_at__gte=round_.created_at - CLOCK_SLACK)
    if round_.settled_at:
        in_play = in_play.filter(created_at__lte=round_.settled_at + CLOCK_SLACK)
    return Q(round=round_, player__in=in_play.values("player"))

"""The filters of the ledger and of the list of bets."""

from datetime import date
from typing import Any, ClassVar

from django import forms
from django.db.models import Q
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from cutcard.backoffice.finance.filters import BooksFilter, DayField
from rounds.games import GAMES
from rounds.models import Round
from rounds.models.rounds import IN_PLAY
from settlement.books import Period
from settlement.models import Bet, Cause

#: In place of an operator's id: the rows behind the totals of the day's close.
LIVE = "live"
#: The figures of the day's close that add up more than one cause.
CAUSE_GROUPS = {
    "returns": (_("Payouts and refunds"), [Cause.PAYOUT, Cause.REFUND]),
    "corrections": (_("Corrections and goodwill"), [Cause.CORRECTION, Cause.GOODWILL]),
    "revenue": (
        _("All that makes revenue"),
        [Cause.COLLECTION, Cause.PAYOUT, Cause.CORRECTION, Cause.GOODWILL],
    ),
}


class RowFilter(BooksFilter):
    """Narrows a list by days, operator and currency. One date alone chooses that day."""

    time_column: ClassVar[str]
    operator_path: ClassVar[str]

    first = DayField(label=pgettext_lazy("filter", "Day"), required=False)
    last = DayField(label=_("Up to"), required=False)
    field_order = ["first", "last"]

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        field: Any = self.fields.get("operator")
        self.is_live = bool(field) and self.asked.get("operator") == LIVE
        if field:
            everyone, *each = field.choices
            field.choices = [everyone, (LIVE, _("All but sandboxes")), *each]

    @property
    def days(self) -> tuple[date, date] | None:
        first, last = self.cleaned_data["first"], self.cleaned_data["last"]
        return (first or last, last or first) if first or last else None

    @property
    def is_indexed(self) -> bool:
        """Tell whether an index finds the chosen rows, so that all of them can be added up."""
        return bool(self.days)

    def condition(self) -> Q:
        wanted = Q(currency=currency) if (currency := self.cleaned_data["currency"]) else Q()
        if self.chosen:
            wanted &= Q(**{self.operator_path: self.chosen})
        if self.is_live:
            wanted &= Q(**{f"{self.operator_path}__sandbox": False})
        if days := self.days:
            period = Period.of_days(*days, self.zone)
            wanted &= self._own_days(*days) if self.is_live else period.covers(self.time_column)
        return wanted

    def _own_days(self, first: date, last: date) -> Q:
        operators: dict[Period, list[int]] = {}
        for each in self.operators:
            operators.setdefault(Period.of_days(first, last, each.zone), []).append(each.pk)
        wanted = Q(pk__in=[])
        for period, ids in operators.items():
            wanted |= period.covers(self.time_column) & Q(**{f"{self.operator_path}__in": ids})
        return wanted


class LedgerFilter(RowFilter):
    time_column = "created_at"
    operator_path = "player__operator"

    cause = forms.ChoiceField(
        label=pgettext_lazy("ledger", "Cause"),
        choices=[
            ("", _("All")),
            *Cause.choices,
            *((name, label) for name, (label, _causes) in CAUSE_GROUPS.items()),
        ],
        required=False,
    )

    def condition(self) -> Q:
        if not (cause := self.cleaned_data["cause"]):
            return super().condition()
        return super().condition() & Q(cause__in=CAUSE_GROUPS[cause][1] if cause in CAUSE_GROUPS else [cause])


class BetFilter(RowFilter):
    time_column = "placed_at"
    operator_path = "operator"

    status = forms.ChoiceField(
        label=_("Status"), choices=[("", _("All")), *Bet.Status.choices], required=False
    )
    game = forms.ChoiceField(
        label=_("Game"),
        choices=[
            ("", _("All")),
            *((name, pgettext_lazy("game", game.label)) for name, game in GAMES.items()),
        ],
        required=False,
    )

    @property
    def is_indexed(self) -> bool:
        return super().is_indexed or self.cleaned_data["status"] == Bet.Status.OPEN

    def condition(self) -> Q:
        wanted = super().condition()
        if status := self.cleaned_data["status"]:
            wanted &= Q(status=status)
        if status == Bet.Status.OPEN:
            # A bet's status has no index, but the rounds that can have open bets do.
            wanted &= Q(round__in=Round.objects.filter(IN_PLAY))
        if game := self.cleaned_data["game"]:
            wanted &= Q(round__game=game)
        return wanted

"""Adjusting a wallet by hand, and approving an adjustment."""

import uuid
from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.fields import AmountField
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, url_of
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.paging import newest_first
from settlement import adjustments
from settlement.models import Adjustment, Currency, Player
from tables.staff_log import Act

PENDING = Adjustment.State.PENDING


class AdjustmentForm(ReasonForm):
    key = forms.UUIDField(widget=forms.HiddenInput, initial=uuid.uuid4)
    sign = forms.TypedChoiceField(
        label="Direction",
        choices=[(1, "Credit: the house pays the player"), (-1, "Debit: the player pays the house")],
        coerce=int,
        widget=forms.RadioSelect,
    )

    def __init__(self, currency: Currency, **options: Any) -> None:
        super().__init__(**options)
        threshold = currency.format(int(currency.scale * int(settings.APPROVAL_THRESHOLD * 100) / 100))
        self.fields["amount"] = AmountField(
            currency,
            label=f"Amount in {currency}",
            help_text=f"Above {threshold}, a second person approves it.",
        )
        self.order_fields(["sign", "amount"])


def adjust(request: HttpRequest, player: Player) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        made = adjustments.adjust(player, amount=data["sign"] * data["amount"], key=data["key"], act=act)
        if made.state == PENDING:
            return f"{made} is waiting for a second person. No money has moved yet."
        return f"{made} is {made.state}."

    return action_page(
        request,
        permission="settlement.add_adjustment",
        title=f"Adjust the wallet of {player}",
        intro="The money comes from the house or goes to it, and shows on the player's statement.",
        original=player,
        facts={"Operator": player.operator, "Balance": player.currency.format(player.wallet.balance)},
        form=partial(AdjustmentForm, player.currency),
        perform=perform,
        back=url_of(player),
        button="Adjust",
    )


@admin.register(Adjustment)
class AdjustmentAdmin(BackOfficeAdmin):
    row_views = ("approve", "reject")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Adjustment]:
        return Adjustment.objects.select_related("player__currency", "by", "second")

    def listing(self, request: HttpRequest) -> HttpResponse:
        rows = self.get_queryset(request)
        return page(
            request,
            "backoffice/finance/adjustments.html",
            title="Adjustments",
            pending=newest_first(request, rows.filter(state=PENDING), cursor="pending_before"),
            done=newest_first(request, rows.exclude(state=PENDING)),
        )

    def detail(self, request: HttpRequest, row: Adjustment) -> HttpResponse:
        return page(
            request, "backoffice/finance/adjustment.html", title=str(row), original=row, form=ReasonForm()
        )

    def approve(self, request: HttpRequest, row: Adjustment) -> HttpResponse:
        def perform(act: Act, data: dict[str, Any]) -> str:
            adjustments.approve(row, act=act)
            return f"{row} is posted."

        return self._second(request, row, perform)

    def reject(self, request: HttpRequest, row: Adjustment) -> HttpResponse:
        def perform(act: Act, data: dict[str, Any]) -> str:
            adjustments.reject(row, act=act)
            return f"{row} is rejected. No money has moved."

        return self._second(request, row, perform)

    def _second(self, request: HttpRequest, row: Adjustment, perform: Any) -> HttpResponse:
        return action_page(
            request,
            permission="settlement.change_adjustment",
            title=str(row),
            template="backoffice/finance/adjustment.html",
            original=row,
            perform=perform,
            back=url_of(row),
        )

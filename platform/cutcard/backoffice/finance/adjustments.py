"""Adjusting a wallet by hand, and approving an adjustment."""

from fractions import Fraction
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Case, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cutcard.backoffice.kit.actions import Perform, ReasonForm, action_page
from cutcard.backoffice.kit.fields import AmountField
from cutcard.backoffice.kit.lists import column, strong, with_note
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, Button, Empty, url_of
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.templatetags.backoffice import link_for, money, signed_money, when
from cutcard.backoffice.kit.templatetags.finance import known_balance, second_answer, state
from settlement import adjustments, allowances, proposals
from settlement.models import Adjustment, Currency, Player
from tables.staff_log import Act

PENDING = Adjustment.State.PENDING


class AdjustmentForm(ReasonForm):
    sign = forms.TypedChoiceField(
        label=gettext_lazy("Direction"),
        choices=[
            (1, gettext_lazy("Credit: the house pays the player")),
            (-1, gettext_lazy("Debit: the player pays the house")),
        ],
        coerce=int,
        widget=forms.RadioSelect,
    )

    def __init__(self, currency: Currency, *, alone: Fraction | None = None, **options: Any) -> None:
        """`alone` is the most that needs no second person, in base units."""
        super().__init__(**options)
        label = _("Amount in %(currency)s") % {"currency": currency}
        self.fields["amount"] = AmountField(currency, label=label)
        if alone is not None:
            self.fields["amount"].help_text = _(
                "Above %(amount)s, a second person approves it. "
                "That allows for what was moved alone in the last 24 hours, by you or for this player."
            ) % {"amount": currency.format(int(alone * currency.scale))}
        self.order_fields(["sign", "amount"])


def adjust(request: HttpRequest, player: Player) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str:
        # The ledger keeps the form's key too, in the transaction that moves the money.
        key = forms.UUIDField().clean(request.POST.get("key"))
        made = adjustments.adjust(player, amount=data["sign"] * data["amount"], key=key, act=act)
        if made.state == PENDING:
            return _("%(adjustment)s is waiting for a second person. No money has moved yet.") % {
                "adjustment": made
            }
        return _outcome(made)

    allowance = allowances.read(request.user.pk, timezone.now())
    intro = _("The money comes from the house or goes to it, and shows on the player's statement.")
    balance = _("Balance")
    if player.operator.is_seamless:
        intro = _(
            "The money comes from the house or goes to it, and shows on the player's statement. "
            "The operator's wallet gets it as a call. If it refuses a debit, that is a debt."
        )
        balance = _("Balance, as last reported")
    elif player.erased_at:
        intro = _(
            "This player is erased, so nobody can withdraw from the wallet. Only bring it back to zero."
        )
    return action_page(
        request,
        permission="settlement.add_adjustment",
        title=_("Adjust the wallet of %(player)s") % {"player": player},
        intro=intro,
        original=player,
        facts={_("Operator"): player.operator, balance: money(known_balance(player), player.currency)},
        form=partial(AdjustmentForm, player.currency, alone=allowance.left_for(player.pk)),
        perform=perform,
        back=url_of(player),
        button=_("Adjust"),
    )


def _outcome(adjustment: Adjustment) -> str:
    if adjustment.state != Adjustment.State.POSTED:
        outcome = _("%(adjustment)s is rejected.")
    elif adjustment.player.operator.is_seamless:
        outcome = _("%(adjustment)s is posted, and on its way to the operator.")
    else:
        outcome = _("%(adjustment)s is posted.")
    return outcome % {"adjustment": adjustment}


@admin.register(Adjustment)
class AdjustmentAdmin(BackOfficeAdmin):
    row_views = ("approve", "reject")

    title = gettext_lazy("Adjustments")
    lede = gettext_lazy(
        "Money moved by hand between the house and a wallet. Start one from the player's page."
    )
    button = Button(gettext_lazy("Find a player"), "admin:finance_search", "settlement.view_player")
    empty = Empty("inbox", gettext_lazy("None yet"))
    ordering = (Case(When(state=PENDING, then=0), default=1), "-pk")
    search_fields = ("player__external_id", "reason", "by__username")
    search_help_text = gettext_lazy("Player, reason or who made it")
    list_filter = ("state",)
    list_per_page = 50

    def get_queryset(self, request: HttpRequest) -> QuerySet[Adjustment]:
        return Adjustment.objects.select_related("player__currency", "by", "second")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [
            column(_("Adjustment"), lambda row: with_note(link_for(request, row), when(row.at)), "pk"),
            column(
                _("Player"), lambda row: link_for(request, row.player), "player__external_id", style="wide"
            ),
            column(
                _("Amount"), lambda row: strong(signed_money(row.amount, row.player.currency)), style="number"
            ),
            column(_("Reason"), lambda row: Truncator(row.reason).chars(140), style="wide"),
            column(_("By"), lambda row: row.by, "by__username"),
            column(
                _("State"),
                lambda row: with_note(state(row, "state"), second_answer(row)),
                "state",
                style="wide",
            ),
        ]

    def detail(self, request: HttpRequest, row: Adjustment) -> HttpResponse:
        proposals.mark_read(Adjustment.objects.filter(pk=row.pk), request.user.pk)
        return page(
            request,
            "backoffice/finance/adjustment.html",
            title=str(row),
            original=row,
            form=ReasonForm(),
            # A call is indexed by its player and round, and not by its adjustment.
            call=row.wallet_calls.filter(player=row.player_id, round=None).first(),
        )

    def approve(self, request: HttpRequest, row: Adjustment) -> HttpResponse:
        def perform(act: Act, data: dict[str, Any]) -> str:
            adjustments.approve(row, act=act)
            return _outcome(row)

        return self._review(request, row, perform)

    def reject(self, request: HttpRequest, row: Adjustment) -> HttpResponse:
        def perform(act: Act, data: dict[str, Any]) -> str:
            adjustments.reject(row, act=act)
            return _("%(adjustment)s is rejected. No money has moved.") % {"adjustment": row}

        return self._review(request, row, perform)

    def _review(self, request: HttpRequest, row: Adjustment, perform: Perform) -> HttpResponse:
        return action_page(
            request,
            permission="settlement.change_adjustment",
            title=str(row),
            template="backoffice/finance/adjustment.html",
            original=row,
            perform=perform,
            back=url_of(row),
        )

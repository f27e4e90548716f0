"""The pages that set an operator's seamless wallet, and rotate its signing secret."""

from datetime import timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from cutcard.backoffice.finance.operator_settings import change_page
from cutcard.backoffice.kit.actions import ReasonForm
from cutcard.backoffice.kit.model_admin import url_of
from cutcard.backoffice.kit.pages import page
from settlement import operator_settings, setting_values
from settlement.models import Operator
from settlement.wallets import switching
from tables.staff_log import Act, logged_about

HOUR = timedelta(hours=1)


class WalletForm(ReasonForm):
    """Takes its values as text, which `operator_settings.configure` judges as it does the command's."""

    wallet_url = forms.CharField(
        label=gettext_lazy("Wallet URL"),
        required=False,
        max_length=setting_values.MAX_URL,
        widget=forms.TextInput({"placeholder": "https://wallet.casino.example/cutcard", "translate": "no"}),
        help_text=gettext_lazy(
            "Cutcard calls it for each bet and each win. Leave it empty for a transfer wallet, where "
            "Cutcard holds the players' money."
        ),
    )
    wallet_timeout = forms.CharField(
        label=gettext_lazy("Timeout, in seconds"),
        max_length=32,
        help_text=format_lazy(
            gettext_lazy("How long a call waits for an answer: 0.1 to {most}."),
            most=operator_settings.MAX_WALLET_TIMEOUT_S,
        ),
    )

    def __init__(self, operator: Operator, **options: Any) -> None:
        initial = {"wallet_url": operator.wallet_url, "wallet_timeout": timeout_of(operator)}
        super().__init__(initial=initial, **options)


class RotationForm(ReasonForm):
    hours = forms.IntegerField(
        label=gettext_lazy("Overlap in hours"),
        min_value=0,
        max_value=switching.LONGEST_OVERLAP // HOUR,
        initial=switching.USUAL_OVERLAP // HOUR,
        help_text=gettext_lazy(
            "Calls carry both signatures for this long. With 0, the wallet refuses every call until the "
            "operator has the new secret."
        ),
    )


def timeout_of(operator: Operator) -> str:
    return setting_values.plain(Decimal(operator.wallet_timeout_ms).scaleb(-3))


def edit(request: HttpRequest, operator: Operator) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> str | HttpResponse:
        changes = {name: data[name] for name in ("wallet_url", "wallet_timeout")}
        if secret := operator_settings.configure(operator, changes, act=act):
            return _show_secret(request, operator, secret)
        if operator.is_seamless:
            return _("The wallet of %(operator)s is saved. It is a seamless wallet.") % {"operator": operator}
        return _("The wallet of %(operator)s is saved. It is a transfer wallet.") % {"operator": operator}

    kind = (
        pgettext("kind of wallet", "Seamless")
        if operator.is_seamless
        else pgettext("kind of wallet", "Transfer")
    )
    return change_page(
        request,
        operator,
        title=_("Wallet of %(operator)s") % {"operator": operator},
        intro=_(
            "The kind of wallet can change only while no player has a balance or an open bet, and no call "
            "is open. A new URL for a seamless wallet keeps the secret, and gets the open calls."
        ),
        facts={_("Kind now"): kind},
        form=partial(WalletForm, operator),
        perform=perform,
        button=_("Save"),
    )


def rotate_secret(request: HttpRequest, operator: Operator) -> HttpResponse:
    def perform(act: Act, data: dict[str, Any]) -> HttpResponse:
        secret = switching.rotate_secret(operator, overlap=data["hours"] * HOUR, act=act)
        return _show_secret(request, operator, secret)

    return change_page(
        request,
        operator,
        title=_("Rotate the wallet secret of %(operator)s") % {"operator": operator},
        intro=_(
            "You get a new secret, and the present one signs beside it until the overlap ends. Any secret "
            "before that stops signing now."
        ),
        form=RotationForm,
        # A second rotation from an old tab would end the secret that the operator is using.
        depends_on={
            _("Rotations so far"): logged_about(operator).filter(action="rotate wallet secret").count()
        },
        perform=perform,
        button=_("Rotate"),
    )


def _show_secret(request: HttpRequest, operator: Operator, secret: str) -> HttpResponse:
    return page(
        request,
        "backoffice/kit/secret.html",
        title=_("A new wallet secret for %(operator)s") % {"operator": operator},
        original=operator,
        secret=secret,
        usage=_(
            "The operator's wallet checks each call's signature with it, by any Standard Webhooks library."
        ),
        back=url_of(operator),
    )

"""An account manager's changes to operators, their keys, and currencies."""

from collections.abc import Mapping
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from common import locks
from common.errors import Refusal
from settlement import credit, playable_stakes
from settlement.models import Currency, LimitSet, MonthlyStatement, Operator, OperatorKey, Player
from settlement.setting_values import plain
from settlement.wallets import switching
from tables.staff_actions import Action
from tables.staff_log import Act

STATUS_ACTIONS: dict[str, Action] = {"active": "reactivate operator", "suspended": "suspend operator"}


@transaction.atomic
def issue_key(operator: Operator, *, act: Act, overlap: timedelta | None = None) -> str:
    """Create a key and return it. It cannot be read again later.

    With `overlap`, this is a rotation: the older keys expire after that long.
    """
    if overlap is None:
        act.log("issue key", operator)
    else:
        OperatorKey.end(operator=operator, at=act.now + overlap)
        act.log("rotate keys", operator, after={"older keys end": act.now + overlap})
    return OperatorKey.issue(operator=operator, now=act.now)


@transaction.atomic
def revoke_key(key: OperatorKey, *, act: Act) -> None:
    if not OperatorKey.end(pk=key.pk, at=act.now):
        raise Refusal("ALREADY_ENDED", _("The key %(key)s has already ended.") % {"key": key})
    act.log("revoke key", key.operator, before={"key": str(key)})


def edit_operator(operator: Operator, *, name: str, origins: list[str], act: Act) -> None:
    change(operator, {"name": name, "origins": origins}, act=act)


@transaction.atomic
def change(operator: Operator, values: Mapping[str, object], *, act: Act) -> str | None:
    """Give these fields their parsed values, leave the others as they are stored, and log what differs.

    If the operator becomes seamless, return its signing secret.
    """
    locks.staff_edit()
    stored = Operator.objects.get(pk=operator.pk)
    old, was_seamless = _settings(stored), stored.is_seamless
    for field, value in values.items():
        setattr(stored, field, value)
    stored.clean()
    if stored.revenue_share is not None and stored.billing_currency is None:
        fault = _("A revenue share needs one. Name it, or clear the share.")
        raise ValidationError({"billing_currency": fault})
    secret = switching.switch(stored) if stored.is_seamless != was_seamless else None
    new = _settings(stored)
    if differing := [name for name in new if new[name] != old[name]]:
        stored.save(update_fields=list(values))
        if old["credit_limit"] is None and stored.credit_limit is not None:
            credit.recount(stored)  # the first count is the long one, and a refused deposit stores none
        action = STATUS_ACTIONS[stored.status] if differing == ["status"] else "change operator"
        before, after = ({name: each[name] for name in differing} for each in (old, new))
        act.log(action, stored, before=before, after=after)
    operator.refresh_from_db()
    return secret


def _settings(operator: Operator) -> dict[str, object]:
    return {
        "name": operator.name,
        "status": operator.status,
        "all_tables": operator.all_tables,
        "tables": operator.tables,
        "origins": operator.origins,
        "time_zone": operator.time_zone or None,
        "sandbox": operator.sandbox,
        "credit_limit": plain(operator.credit_limit) or None,
        "revenue_share": plain(operator.revenue_share) or None,
        "billing_currency": operator.billing_currency_id,
        "reality_check_minutes": operator.reality_check_minutes,
        "wallet_url": operator.wallet_url or None,
        "wallet_timeout": operator.wallet_timeout_ms / 1000,
    }


def has_players(currency: Currency) -> bool:
    return Player.objects.filter(currency=currency).exists()


@transaction.atomic
def save_currency(currency: Currency, *, act: Act) -> None:
    """Add or change a currency. Its decimals cannot change once anything is stored in it.

    Amounts are stored in minor units, so other decimals would change what each is worth.
    """
    locks.staff_edit()
    currency.full_clean(validate_unique=False)
    # A new player's foreign key shares this row's lock, so none can commit between the check and the change.
    stored = Currency.objects.select_for_update().filter(pk=currency.pk).first()
    if stored and stored.decimals != currency.decimals and (why := _why_decimals_stay(stored)):
        raise Refusal("CURRENCY_IN_USE", why)
    playable_stakes.check_currency(currency)
    currency.save()
    action: Action = "change currency" if stored else "add currency"
    act.log(action, currency, before=_figures(stored) if stored else None, after=_figures(currency))


def _why_decimals_stay(currency: Currency) -> str | None:
    """Say what is stored in the currency's minor units, if anything is."""
    if has_players(currency):
        return _("%(currency)s has players, so its decimals cannot change.") % {"currency": currency}
    if LimitSet.objects.filter(currency=currency).exists():
        return _("%(currency)s has limit sets, so its decimals cannot change.") % {"currency": currency}
    if MonthlyStatement.objects.filter(content__billing_code=currency.code).exists():
        return _("%(currency)s has issued statements, so its decimals cannot change.") % {
            "currency": currency
        }
    return None


def _figures(currency: Currency) -> dict[str, object]:
    return {"decimals": currency.decimals, "multiplier": currency.plain_multiplier}

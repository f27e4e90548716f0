"""An account manager's changes to operators, their keys, and currencies."""

from datetime import timedelta

from django.db import transaction

from common.errors import Refusal
from settlement import playable_stakes
from settlement.models import Currency, Operator, OperatorKey, Player
from tables.staff_log import Act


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
        raise Refusal("ALREADY_ENDED", f"The key {key} has already ended.")
    act.log("revoke key", key.operator, before={"key": str(key)})


@transaction.atomic
def edit_operator(operator: Operator, *, name: str, origins: list[str], act: Act) -> None:
    stored = Operator.objects.select_for_update(no_key=True).get(pk=operator.pk)
    operator.name = name
    operator.origins = origins
    operator.clean()
    operator.save()
    before = {"name": stored.name, "origins": stored.origins}
    act.log("change operator", operator, before=before, after={"name": name, "origins": origins})


def has_players(currency: Currency) -> bool:
    return Player.objects.filter(currency=currency).exists()


@transaction.atomic
def save_currency(currency: Currency, *, act: Act) -> None:
    """Add or change a currency. Its decimals cannot change once it has players.

    Amounts are stored in minor units, so other decimals would change what every wallet is worth.
    """
    currency.full_clean(validate_unique=False)
    # A new player's foreign key shares this row's lock, so none can commit between the check and the change.
    stored = Currency.objects.select_for_update().filter(pk=currency.pk).first()
    if stored and stored.decimals != currency.decimals and has_players(stored):
        raise Refusal("CURRENCY_IN_USE", f"{stored} has players, so its decimals cannot change.")
    playable_stakes.check_currency(currency)
    currency.save()
    action = "change currency" if stored else "add currency"
    act.log(action, currency, before=_figures(stored) if stored else None, after=_figures(currency))


def _figures(currency: Currency) -> dict[str, object]:
    return {"decimals": currency.decimals, "multiplier": currency.plain_multiplier}

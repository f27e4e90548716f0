"""Keeps what each operator has deposited, net, and holds that to its credit limit. No bet comes here."""

from fractions import Fraction

from common import locks
from common.errors import Refusal
from settlement import players
from settlement.models import NetDeposits, Operator, Player


def used(operator: Operator) -> Fraction:
    """Return the operator's deposits less its withdrawals, in base units at today's multipliers."""
    nets = operator.net_deposits.select_related("currency")
    return sum((net.amount / net.currency.scale for net in nets), Fraction(0))


def book(player: Player, amount: int) -> None:
    """Count a transfer, or refuse a deposit that the operator may not make.

    An operator's transfers pass through here one at a time, so call it late in the transaction.
    """
    locks.credit(player.operator_id)
    if amount > 0:
        _check_deposit(player, amount)
    net, _ = NetDeposits.objects.get_or_create(operator_id=player.operator_id, currency_id=player.currency_id)
    net.amount += amount
    net.save(update_fields=["amount"])


def _check_deposit(player: Player, amount: int) -> None:
    operator = Operator.objects.get(pk=player.operator_id)
    if operator.status == Operator.Status.SUSPENDED:
        raise players.suspension()
    if operator.credit_limit is None:
        return
    left = (Fraction(operator.credit_limit) - used(operator)) * player.currency.scale
    if amount > left:
        detail = f"Your credit limit leaves {max(int(left), 0)} to deposit in {player.currency_id}."
        raise Refusal("CREDIT_LIMIT", detail, 422)

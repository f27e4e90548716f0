"""Holds an operator's deposits to its credit limit. No bet comes here.

Only a deposit under a limit waits for the operator's other transfers. It adds up those that were made since
the last such deposit, so no transfer has a shared row to update.
"""

from collections import Counter
from fractions import Fraction

from django.db import transaction
from django.db.models import Max, Sum

from common import locks
from common.errors import Refusal
from settlement import players
from settlement.models import NetDeposits, Operator, Player, Transfer


def used(operator: Operator) -> Fraction:
    """Return the operator's deposits less its withdrawals, in base units at today's multipliers."""
    return _in_base_units(_nets(operator))


@transaction.atomic
def recount(operator: Operator) -> Fraction:
    """Return `used`, and store the sums. The operator's transfers wait until this transaction ends."""
    locks.credit(operator.pk, shared=False)
    last = Transfer.objects.aggregate(last=Max("pk", default=0))["last"]
    nets = _nets(operator)
    NetDeposits.objects.bulk_create(
        [NetDeposits(operator=operator, currency_id=code, amount=nets[code], up_to=last) for code in nets],
        update_conflicts=True,
        unique_fields=["operator", "currency"],
        update_fields=["amount", "up_to"],
    )
    return _in_base_units(nets)


def admit(player: Player, amount: int) -> None:
    """Refuse a deposit that the operator may not make. Every transfer calls this just before it is stored.

    The player must have been read after their wallet was locked.
    """
    operator = player.operator
    if amount > 0 and operator.status == Operator.Status.SUSPENDED:
        raise players.suspension()
    if amount < 0 or operator.credit_limit is None:
        locks.credit(operator.pk, shared=True)
        return
    left = (Fraction(operator.credit_limit) - recount(operator)) * player.currency.scale
    if amount > left:
        detail = f"Your credit limit leaves {max(int(left), 0)} to deposit in {player.currency_id}."
        raise Refusal("CREDIT_LIMIT", detail, 422)


def _nets(operator: Operator) -> Counter[str]:
    stored = list(NetDeposits.objects.filter(operator=operator))
    later = Transfer.objects.filter(pk__gt=stored[0].up_to if stored else 0, player__operator=operator)
    nets = Counter({net.currency_id: net.amount for net in stored})
    nets.update(dict(later.values_list("player__currency").annotate(Sum("amount"))))
    return nets


def _in_base_units(nets: Counter[str]) -> Fraction:
    scales = players.scales()
    return sum((net / scales[code] for code, net in nets.items()), Fraction(0))

"""Posts single movements in and out of a wallet. Bets and settlement post their own rows, in bulk."""

from datetime import datetime

from django.db import transaction
from django.utils.translation import gettext as _

from common import push
from common.errors import Refusal
from settlement import credit
from settlement.models import Account, Cause, Entry, Player, Transfer, Wallet
from settlement.public_bets import balance_message

#: Well below the largest integer that a JavaScript client can represent exactly.
MAX_BALANCE = 10**15


def lock_wallet(player: Player) -> Wallet:
    return Wallet.objects.select_for_update(no_key=True).get(player=player)


def lock_wallet_unless_erased(player: Player) -> Wallet:
    """Lock a wallet, and refuse a player who has been erased since the caller read them."""
    wallet = lock_wallet(player)
    if wallet.player.erased_at:
        raise Refusal("NOT_FOUND", "There is no such player.", 404)
    return wallet


def post(
    wallet: Wallet, amount: int, *, other: Account, cause: Cause, reference: int | None, now: datetime
) -> Entry:
    """Move money between a locked wallet and another account. A positive amount goes to the wallet."""
    if amount > 0 and wallet.balance + amount > MAX_BALANCE:
        raise Refusal("ABOVE_MAXIMUM", _("A balance may be at most %(most)s.") % {"most": MAX_BALANCE}, 422)
    wallet.balance += amount
    wallet.save(update_fields=["balance"])
    if not wallet.player.operator.is_seamless:
        message = balance_message(wallet.pk, wallet.balance)
        push.after_commit(lambda: [[message]])
    return Entry.objects.create(
        player_id=wallet.pk,
        currency_id=wallet.player.currency_id,
        from_account=other if amount > 0 else Account.WALLET,
        to_account=Account.WALLET if amount > 0 else other,
        amount=abs(amount),
        balance_after=wallet.balance,
        cause=cause,
        reference=reference,
        created_at=now,
    )


@transaction.atomic
def transfer(player: Player, *, amount: int, key: str, now: datetime) -> Transfer:
    """Make a deposit, or a withdrawal if the amount is negative.

    Repeating a key returns the transfer that was first made with it.
    """
    wallet = lock_wallet_unless_erased(player)
    if first := Transfer.objects.filter(player=player, key=key).first():
        if first.amount != amount:
            raise Refusal("IDEMPOTENCY_CONFLICT", "This Idempotency-Key was used for another amount.")
        return first
    if wallet.player.operator.is_seamless:
        raise Refusal(
            "WALLET_IS_SEAMLESS", "Your wallet holds this player's money, so there are no transfers."
        )
    if not 0 < abs(amount) <= MAX_BALANCE:
        raise Refusal("INVALID_REQUEST", f"amount: must not be 0, or beyond {MAX_BALANCE} either way.", 400)
    if amount < 0 and wallet.balance + amount < 0:
        raise Refusal("INSUFFICIENT_FUNDS", f"The balance is {wallet.balance}.", 422)
    credit.admit(wallet.player, amount)
    made = Transfer.objects.create(
        player=player, key=key, amount=amount, balance_after=wallet.balance + amount, created_at=now
    )
    post_with_cashier(wallet, amount, reference=made.pk, now=now)
    return made


def post_with_cashier(wallet: Wallet, amount: int, *, reference: int | None, now: datetime) -> None:
    """Post a deposit, or a withdrawal if the amount is negative. With no transfer it is a wallet call's."""
    cause = Cause.DEPOSIT if amount > 0 else Cause.WITHDRAWAL
    post(wallet, amount, other=Account.CASHIER, cause=cause, reference=reference, now=now)

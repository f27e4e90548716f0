"""Moving money by hand between the house and one wallet."""

from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from common.errors import Refusal
from settlement import allowances, ledger, proposals
from settlement.models import Account, Adjustment, Cause, Player, Wallet
from settlement.wallets import outbox
from tables.staff_actions import Action
from tables.staff_log import Act

State = Adjustment.State


@transaction.atomic
def adjust(player: Player, *, amount: int, key: UUID, act: Act) -> Adjustment:
    """Post an amount, or leave it pending for a second person.

    Repeating a key returns the adjustment that was first made with it.
    """
    assert act.by
    if not act.reason.strip():
        raise Refusal("REASON_REQUIRED", _("An adjustment needs a reason."), 400)
    if not 0 < abs(amount) <= ledger.MAX_BALANCE:
        most = player.currency.format(ledger.MAX_BALANCE)
        detail = _("The amount must be above zero, and at most %(most)s.") % {"most": most}
        raise Refusal("INVALID_REQUEST", detail, 400)
    allowances.lock_proposer(act.by)
    wallet = ledger.lock_wallet(player)
    if first := Adjustment.objects.filter(player=player, key=key).first():
        if first.amount != amount:
            detail = _("This form has already made adjustment %(id)s. Open a new one for another amount.")
            raise Refusal("IDEMPOTENCY_CONFLICT", detail % {"id": first.pk})
        return first
    _require_possible(wallet, amount)
    adjustment = Adjustment.objects.create(
        player=player, key=key, amount=amount, reason=act.reason, by=act.by, at=act.now
    )
    if abs(amount) / player.currency.scale > allowances.read(act.by.pk, act.now).left_for(player.pk):
        act.log("propose adjustment", adjustment, after={"amount": player.currency.format_for_log(amount)})
    else:
        _post(wallet, adjustment, "adjust wallet", act)
    return adjustment


@transaction.atomic
def approve(adjustment: Adjustment, *, act: Act) -> None:
    wallet = _lock_pending(adjustment)
    if act.by == adjustment.by:
        raise Refusal("SECOND_PERSON_REQUIRED", _("Somebody else must approve your adjustment."), 403)
    _require_possible(wallet, adjustment.amount)
    proposals.record_answer(adjustment, act)
    _post(wallet, adjustment, "approve adjustment", act)


@transaction.atomic
def reject(adjustment: Adjustment, *, act: Act) -> None:
    """Reject a pending adjustment, or withdraw one's own."""
    _lock_pending(adjustment)
    proposals.reject(adjustment, act)
    act.log("reject adjustment", adjustment, before={"state": State.PENDING}, after={"state": State.REJECTED})


def _lock_pending(adjustment: Adjustment) -> Wallet:
    """Lock the wallet and check that the adjustment is still pending.

    The wallet's lock also protects its adjustments.
    """
    wallet = ledger.lock_wallet(adjustment.player)
    adjustment.refresh_from_db()
    if adjustment.state == State.POSTED:
        raise Refusal("ALREADY_DECIDED", _("This adjustment is already posted."))
    if adjustment.state != State.PENDING:
        raise Refusal("ALREADY_DECIDED", _("This adjustment is already rejected."))
    return wallet


def _require_possible(wallet: Wallet, amount: int) -> None:
    if wallet.player.operator.is_seamless:
        if wallet.player.erased_at:
            raise Refusal(
                "PLAYER_ERASED", _("This player is erased, so the operator cannot be told who it is.")
            )
        return
    if amount > 0 and wallet.balance + amount > 0 and wallet.player.erased_at:
        raise Refusal("PLAYER_ERASED", _("This player is erased, so nobody could withdraw that money."))
    if amount < 0 and wallet.balance + amount < 0:
        balance = wallet.player.currency.format(wallet.balance)
        detail = _("The wallet has %(balance)s, and a debit cannot overdraw it.") % {"balance": balance}
        raise Refusal("INSUFFICIENT_FUNDS", detail, 422)


def _post(wallet: Wallet, adjustment: Adjustment, action: Action, act: Act) -> None:
    money = adjustment.player.currency.format_for_log
    before = {"balance": money(wallet.balance)}
    ledger.post(
        wallet,
        adjustment.amount,
        other=Account.HOUSE,
        cause=Cause.ADJUSTMENT,
        reference=adjustment.pk,
        now=act.now,
    )
    adjustment.state = State.POSTED
    adjustment.save()
    if wallet.player.operator.is_seamless:
        call = outbox.add_adjustment(wallet, adjustment, now=act.now)
        act.log(action, adjustment, after={"amount": money(adjustment.amount), "wallet call": call.key})
    else:
        act.log(action, adjustment, before=before, after={"balance": money(wallet.balance)})

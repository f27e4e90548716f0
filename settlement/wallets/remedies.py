"""What finance can do about a call that is stuck: send it again, or close it as settled outside Cutcard.

Both lock the call's row, as a sender does to claim it. A call has no `due_at` while its closing awaits
approval, so no sender takes it up.
"""

from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from common.errors import Refusal
from settlement import allowances, ledger, proposals
from settlement.models import Closing, Operator, WalletCall
from settlement.models.wallet_calls import IS_DEBT
from settlement.wallets import watch
from tables.staff_actions import Action
from tables.staff_log import Act

State = WalletCall.State

#: Among open calls, those that a sender keeps trying: no debit, no debt, and none that is on hold.
IS_RETRIED = Q(due_at__isnull=False) & ~Q(name=WalletCall.Name.DEBIT) & ~IS_DEBT


def needing_attention(now: datetime) -> QuerySet[WalletCall]:
    """Return the calls that are stuck, and those whose closing awaits approval."""
    return watch.stuck(now) | WalletCall.objects.filter(ended_at=None, due_at=None)


def awaiting_approval() -> QuerySet[WalletCall]:
    pending = Closing.objects.filter(state=Closing.State.PENDING)
    return WalletCall.objects.filter(pk__in=pending.values("call"), ended_at=None)


@transaction.atomic
def send_again(call: WalletCall, *, act: Act) -> None:
    """Make a call due now. It still waits for any earlier one of the same player and round."""
    _lock_idle(call, act.now)
    call.due_at = min(call.due_at or act.now, act.now)
    call.save(update_fields=["due_at"])
    act.log("send wallet call again", call)


@transaction.atomic
def send_all_again(operator: Operator, *, act: Act) -> int:
    """End the back-off of an operator's stuck calls, debts excepted, and return how many had one."""
    resting = watch.stuck(act.now).filter(IS_RETRIED, operator=operator, due_at__gt=act.now, is_sending=False)
    # A sender locks many rows in no order, so waiting for one of them could deadlock.
    free = resting.select_for_update(no_key=True, skip_locked=True)
    count = WalletCall.objects.filter(pk__in=free.values("pk")).update(due_at=act.now)
    if not count:
        detail = _(
            "No stuck call of %(operator)s is waiting for its next try. Send a debt from its own page."
        )
        raise Refusal("NO_CHANGE", detail % {"operator": operator})
    act.log("send wallet calls again", operator, after={"calls": count})
    return count


@transaction.atomic
def close(call: WalletCall, *, act: Act) -> Closing:
    """Close a call for good, or hold it for a second person. Either way it is no longer sent."""
    assert act.by
    if not act.reason.strip():
        raise Refusal("REASON_REQUIRED", _("Closing a call needs a reason."), 400)
    allowances.lock_proposer(act.by)
    ledger.lock_wallet(call.player)
    _lock_idle(call, act.now)
    if call.is_sending:  # its sender has died, so whatever came before, the latest try has no answer
        call.state, call.is_sending = State.UNANSWERED, False
    call.due_at = None
    call.save(update_fields=["state", "is_sending", "due_at"])

    currency, allowance = call.player.currency, allowances.read(act.by.pk, act.now)
    closing = Closing.objects.create(call=call, reason=act.reason, by=act.by, at=act.now)
    if abs(call.amount) / currency.scale > allowance.left_for(call.player_id):
        act.log("propose closing wallet call", call, after={"amount": currency.format_for_log(call.amount)})
    else:
        _apply(closing, "close wallet call", act)
    return closing


@transaction.atomic
def approve(closing: Closing, *, act: Act) -> None:
    _lock_pending(closing)
    if act.by == closing.by:
        raise Refusal("SECOND_PERSON_REQUIRED", _("Somebody else must approve your closing."), 403)
    proposals.record_answer(closing, act)
    _apply(closing, "approve closing wallet call", act)


@transaction.atomic
def reject(closing: Closing, *, act: Act) -> None:
    """Reject a pending closing, or withdraw one's own. The call is sent again, unless it is a debt."""
    call = _lock_pending(closing)
    proposals.reject(closing, act)
    if not call.is_debt:
        call.due_at = act.now
        call.save(update_fields=["due_at"])
    act.log("reject closing wallet call", call)


def check_free(call: WalletCall) -> None:
    """Refuse a call that finance can neither send nor close: a debit, or one that is ended or on hold."""
    _check_open(call)
    if call.closings.filter(state=Closing.State.PENDING).exists():
        raise Refusal("CLOSING_PENDING", _("This call is on hold until a second person answers its closing."))


def _lock(call: WalletCall) -> None:
    call.refresh_from_db(from_queryset=WalletCall.objects.select_for_update(no_key=True))


def _check_open(call: WalletCall) -> None:
    if call.name == WalletCall.Name.DEBIT:
        raise Refusal("CALL_IS_DEBIT", _("A debit is sent once. If it made no bet, its rollback undoes it."))
    if call.state == State.CLOSED:
        raise Refusal("CALL_ENDED", _("This call is already closed, and is never sent again."))
    if call.ended_at:
        raise Refusal("CALL_ENDED", _("The wallet has done this call. Do not settle it by hand as well."))


def _lock_idle(call: WalletCall, now: datetime) -> None:
    """Lock an open call, and check that neither a sender nor a second person has it."""
    _lock(call)
    check_free(call)
    if call.is_in_flight(now):
        raise Refusal(
            "CALL_IN_FLIGHT", _("This call is being sent right now. Wait a few seconds for its answer.")
        )


def _lock_pending(closing: Closing) -> WalletCall:
    """Lock the call, whose lock also protects its closings, and check that this one is still pending."""
    call = closing.call
    _lock(call)
    _check_open(call)
    closing.refresh_from_db(fields=["state"])
    if closing.state != Closing.State.PENDING:  # were it applied, the call would be closed
        raise Refusal("ALREADY_DECIDED", _("This closing is already rejected."))
    return call


def _apply(closing: Closing, action: Action, act: Act) -> None:
    call = closing.call
    before = {"state": call.state}
    call.state, call.ended_at = State.CLOSED, act.now
    call.save(update_fields=["state", "ended_at"])
    closing.state = Closing.State.APPLIED
    closing.save()
    after = {"state": call.state, "amount": call.player.currency.format_for_log(call.amount)}
    act.log(action, call, before=before, after=after)

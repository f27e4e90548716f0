"""The calls that are sent until the wallet has done them: rollbacks, credits and adjusts.

Settlement writes its own in bulk (`sql/wallet_calls.sql`). A sender claims a call for a while, so one that
dies only delays it. Two senders may still send the same call, which is harmless: it has one id and one body.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple, cast

import msgspec
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, prefetch_related_objects

from common import push
from common.phrases import columns
from common.prepared import compiled
from settlement import ledger, phrases
from settlement.models import Adjustment, Operator, Outcome, Wallet, WalletCall, WalletTry
from settlement.public_bets import balance_message
from settlement.wallets import balances, calls, debits
from settlement.wallets.client import Answer
from tables import incidents

Name, State = WalletCall.Name, WalletCall.State

FIRST_RETRY, LONGEST_RETRY = timedelta(seconds=1), timedelta(minutes=5)
#: How long past its timeout a call stays with the sender that claimed it.
LEASE = timedelta(seconds=3)
DONE_AND_CLOSED = "WALLET_CALL_DONE_AND_CLOSED"


class Try(NamedTuple):
    call: WalletCall
    answer: Answer
    at: datetime


def add_adjustment(wallet: Wallet, adjustment: Adjustment, *, now: datetime) -> WalletCall:
    """Pass an adjustment that has just been posted to a locked wallet on to the operator's."""
    ledger.post_with_cashier(wallet, -adjustment.amount, reference=None, now=now)
    return WalletCall.objects.create(
        key=calls.id_from(adjustment.key, wallet.pk, adjustment.amount),
        name=Name.ADJUST,
        operator_id=wallet.player.operator_id,
        player_id=wallet.pk,
        amount=adjustment.amount,
        reason=WalletCall.Reason.ADJUSTMENT,
        adjustment=adjustment,
        created_at=now,
        due_at=now,
    )


@partial(compiled, replan=True)  # the outbox can go from empty to huge between two calls
def seamless_operators(now: datetime) -> QuerySet[Operator, Any]:
    """Return them with `next_call`, the id of one that is ready to send, and with an `abandoned_debit`'s."""
    return Operator.seamless().annotate(
        next_call=_longest_due(_ready(now)), abandoned_debit=_longest_due(debits.abandoned(now))
    )


def _longest_due(among: QuerySet[WalletCall]) -> Subquery:
    # Not `Exists`, which the planner may answer by reading every operator's whole backlog.
    return Subquery(among.filter(operator=OuterRef("pk")).order_by("due_at").values("pk")[:1])


def claim(
    operator: Operator, *, limit: int, now: datetime, least_tried: bool = False
) -> list[tuple[WalletCall, calls.Call]]:
    """Take the operator's calls that have been ready longest, and return each with its body."""
    ready = _ready(now).filter(operator=operator).order_by("try_count" if least_tried else "due_at")
    with transaction.atomic():
        ids = list(
            ready.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True)[:limit]
        )
        until = now + timedelta(milliseconds=operator.wallet_timeout_ms) + LEASE
        WalletCall.objects.filter(pk__in=ids).update(
            due_at=until, is_sending=True, try_count=F("try_count") + 1
        )
    claimed = WalletCall.objects.filter(pk__in=ids).select_related("player").order_by("pk")
    return with_bodies(list(claimed))


def with_bodies(outgoing: list[WalletCall]) -> list[tuple[WalletCall, calls.Call]]:
    """Build the calls' bodies. They come only from what never changes, so every try has the same one."""
    prefetch_related_objects(outgoing, "debit", "round__table")
    done = WalletCall.objects.filter(
        player__in={call.player_id for call in outgoing},
        round__in={call.round_id for call in outgoing},
        name=Name.DEBIT,
        state=State.DONE,
    )
    taken: dict[tuple[int, int | None], list[str]] = defaultdict(list)
    for _, key, player_id, round_id in sorted(done.values_list("pk", "key", "player", "round")):
        taken[player_id, round_id].append(key)
    return [(call, _body(call, taken[call.player_id, call.round_id])) for call in outgoing]


def _body(call: WalletCall, debit_ids: list[str]) -> calls.Call:
    who = call.key, call.player.external_id, call.player.currency_id
    if call.debit:
        return calls.Rollback(*who, call.debit.key, call.amount)
    bets = sorted(msgspec.convert(call.bets or [], list[calls.FinishedBet]), key=lambda bet: bet.id)
    if call.name == Name.ADJUST:
        return calls.Adjust(*who, call.amount, cast(calls.Reason, call.reason), call.round_id, bets)
    round_ = call.round
    assert round_
    assert round_.key
    assert round_.table
    return calls.Credit(
        *who, call.amount, debit_ids, round_.pk, round_.key, round_.table.code, round_.game, bets
    )


def record(tries: Sequence[Try], *, now: datetime) -> None:
    """End the calls that are done, set the others' next try, and tell players their new balances."""
    words = {
        call.player_id: balances.Word(answer.balance, at)
        for call, answer, at in tries
        if answer.balance is not None
    }
    # Outside the transaction, because a bet may wait for these rows while it holds the gate.
    balances.remember(words)
    with transaction.atomic():
        done = [call.pk for call, answer, _ in tries if answer.outcome == Outcome.DONE]
        ended = (
            WalletCall.objects.filter(pk__in=done)
            .exclude(state__in=[State.DONE, State.CLOSED])
            .update(state=State.DONE, ended_at=now, due_at=None, is_sending=False)
        )
        closed = _report_closed(done, now) if ended < len(done) else []
        _reschedule([each for each in tries if each.answer.outcome != Outcome.DONE], now)
        WalletTry.objects.bulk_create(
            WalletTry(
                call=call, outcome=answer.outcome, status=answer.status, at=at, **columns("text", answer.text)
            )
            for call, answer, at in tries
            if answer.outcome != Outcome.DONE or call.try_count > 1 or call.pk in closed
        )
        push.after_commit(lambda: [[balance_message(pk, word.balance) for pk, word in words.items()]])


def _report_closed(done: list[int], now: datetime) -> list[int]:
    """Raise an incident for each call whose yes came after finance had closed it, and return their ids."""
    closed = WalletCall.objects.filter(pk__in=done, state=State.CLOSED)
    for call in closed:
        message = phrases.DONE_AND_CLOSED(call=call)
        incidents.report(DONE_AND_CLOSED, message, about=None, now=now, subject=str(call.pk))
    return [call.pk for call in closed]


def _reschedule(failed: Sequence[Try], now: datetime) -> None:
    alike = defaultdict(list)
    for call, answer, _ in failed:
        alike[call.try_count, answer.outcome == Outcome.REFUSED, call.takes_back].append(call.pk)
    for (try_count, refused, takes_back), ids in alike.items():
        wait = min(FIRST_RETRY * 2 ** min(try_count - 1, 10), LONGEST_RETRY)
        # Another sender, or finance, may have taken a call over since its lease ran out.
        WalletCall.objects.filter(pk__in=ids, try_count=try_count, is_sending=True).update(
            state=State.REFUSED if refused else State.UNANSWERED,
            due_at=None if refused and takes_back else now + wait,
            is_sending=False,
        )


def first_in_line() -> QuerySet[WalletCall]:
    """Return the open calls that have no earlier one open for the same player and round."""
    earlier = _line(OuterRef("player"), OuterRef("round")).filter(pk__lt=OuterRef("pk"))
    return WalletCall.objects.filter(~Q(name=Name.DEBIT), ~Exists(earlier), ended_at=None)


def waits_behind(call: WalletCall) -> WalletCall | None:
    """Return the call that must end before this one is sent, if there is one."""
    if call.ended_at or call.name == Name.DEBIT or call.round_id is None:
        return None
    earlier = _line(call.player_id, call.round_id).filter(pk__lt=call.pk)
    return min(earlier, key=lambda each: each.pk, default=None)


def held_up_by(call: WalletCall) -> list[WalletCall]:
    """Return the calls that wait behind this one."""
    if call.ended_at or call.name == Name.DEBIT or call.round_id is None:
        return []
    later = _line(call.player_id, call.round_id).filter(pk__gt=call.pk)
    return sorted(later, key=lambda each: each.pk)


def _ready(now: datetime) -> QuerySet[WalletCall]:
    return first_in_line().filter(due_at__lte=now)


def _line(player: Any, round_: Any) -> QuerySet[WalletCall]:
    """Return a player's open calls for a round. Each is given as an id or an `OuterRef`.

    The state is tested, and not `ended_at`. Statistics usually say that no call is open, and the planner
    would then read the whole index of open calls once for each of them.
    """
    return WalletCall.objects.filter(
        ~Q(name=Name.DEBIT), player=player, round=round_, state__in=[State.UNANSWERED, State.REFUSED]
    )

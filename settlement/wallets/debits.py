"""A debit's row, from before it is sent until it has a slip or a rollback.

A debit changes only under its player's wallet lock, and only while it is open. That is why taking its slip
and rolling it back exclude each other. `debit_batch` begins and takes debits, along with their slips.
"""

import json
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from common import prepared
from common.errors import Refusal
from common.phrases import columns
from settlement import phrases, sql
from settlement.models import Outcome, Wallet, WalletCall, WalletTry
from settlement.slip_rows import Locked
from settlement.wallets import calls, client

State = WalletCall.State

#: How long past its timeout a debit stays open for its own process. After that, anyone may roll it back.
GRACE = timedelta(seconds=3)


class Begun(NamedTuple):
    """A debit that is stored, and that the caller must now send."""

    pk: int
    call: calls.Debit
    endpoint: client.Endpoint
    cutoff: datetime


class UnderWay(NamedTuple):
    """A debit that an earlier request with the same key is waiting for."""

    pk: int
    fingerprint: str


class Paid(NamedTuple):
    """A debit that the wallet has taken."""

    pk: int
    balance: int


def unavailable() -> Refusal:
    return Refusal("WALLET_UNAVAILABLE", phrases.WALLET_UNAVAILABLE(), 503)


@transaction.atomic
def give_up(pk: int, player_id: int, answer: client.Answer, refusal: Refusal, *, now: datetime) -> None:
    """End a debit that made no bet, with a rollback if the wallet may have taken it. Wait for no lock."""
    if not sql.run_prepared("try_lock_wallet", player=player_id):
        raise Locked
    prepared.insert(
        WalletTry(
            call_id=pk, outcome=answer.outcome, status=answer.status, at=now, **columns("text", answer.text)
        )
    )
    untaken = {Outcome.REFUSED: State.REFUSED, Outcome.NOT_SENT: State.NOT_SENT}
    _end(pk, untaken.get(answer.outcome, State.ROLLED_BACK), refusal, now)


def abandoned(now: datetime) -> QuerySet[WalletCall]:
    """Return the debits whose process has not ended them in time. It has probably died."""
    return WalletCall.objects.filter(name=WalletCall.Name.DEBIT, ended_at=None, due_at__lte=now)


def roll_back_abandoned(among: QuerySet[WalletCall], now: datetime) -> None:
    overdue = among & abandoned(now)
    if player_ids := list(overdue.values_list("player", flat=True)[:500]):
        with transaction.atomic():
            wallets = Wallet.objects.filter(pk__in=player_ids).select_for_update(
                no_key=True, skip_locked=True
            )
            for debit in overdue.filter(player__in=[wallet.pk for wallet in wallets]):
                _end(debit.pk, State.ROLLED_BACK, None, now)


def has_ended(pk: int, now: datetime) -> bool:
    """Tell whether another request's debit is over. If that request was refused, raise the same refusal."""
    debit = WalletCall.objects.get(pk=pk)
    if told := debit.refusal:
        raise Refusal(told["code"], told["detail"], told["status"])
    if debit.due_at and debit.due_at <= now:
        roll_back_abandoned(WalletCall.objects.filter(pk=pk), now)
    return debit.ended_at is not None


def _end(pk: int, state: State, refusal: Refusal | None, now: datetime) -> None:
    """End a debit that made no bet, unless it has ended already."""
    told = refusal and json.dumps(
        {"code": refusal.code, "status": refusal.status, **columns("detail", refusal.text)}
    )
    ended = sql.run_prepared("end_debit", call=pk, state=state.value, refusal=told, now=now)
    if ended and state == State.ROLLED_BACK:
        [(key,)] = ended
        sql.run_prepared("insert_rollback", call=pk, id=calls.id_from(key, "rollback"))

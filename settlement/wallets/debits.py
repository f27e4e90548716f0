"""A debit's row, from before it is sent until it has a slip or a rollback.

A debit changes only under its player's wallet lock, and only while it is open. That is why taking its slip
and rolling it back exclude each other.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import msgspec
from django.db import transaction
from django.db.models import QuerySet

from common import prepared
from common.errors import Refusal
from common.prepared import compiled
from rounds.models import Round
from settlement import sql
from settlement.models import Outcome, PlayerToken, Wallet, WalletCall, WalletTry
from settlement.players import Session
from settlement.wallets import balances, calls, client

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
    return Refusal("WALLET_UNAVAILABLE", "The operator's wallet did not answer, so there is no bet.", 503)


def under_way(player_id: int, key: str) -> UnderWay | None:
    return next((UnderWay(*row) for row in _open_debit(player_id, key)), None)


def begin(
    session: Session,
    round_id: int,
    stakes: Sequence[calls.Stake],
    *,
    key: str,
    fingerprint: str,
    now: datetime,
) -> Begun | None:
    """Store a debit for a slip that has passed its checks, or return None if the wallet keeps failing."""
    tokens = _token(session.token_id)
    if not tokens:
        raise Refusal("UNAUTHENTICATED", "This token has ended.", 401)
    [token], [(round_key, table, game, cutoff)] = tokens, _round(round_id)
    call = calls.Debit(
        id=calls.new_id(),
        external_id=token.player.external_id,
        currency=session.currency,
        amount=sum(stake.held for stake in stakes),
        session=token.session or None,
        round=round_id,
        round_key=round_key,
        table=table,
        game=game,
        bets=list(stakes),
    )
    endpoint = client.Endpoint.of(token.player.operator, now)
    if not client.for_players(session.operator_id, call.name).admit(endpoint, call):
        return None
    debit = WalletCall(
        key=call.id,
        name=WalletCall.Name.DEBIT,
        operator_id=session.operator_id,
        player_id=session.player_id,
        round_id=round_id,
        amount=call.amount,
        bets=msgspec.to_builtins(call.bets),
        slip_key=key,
        fingerprint=fingerprint,
        created_at=now,
        try_count=1,
        due_at=now + timedelta(seconds=endpoint.timeout_s) + GRACE,
    )
    prepared.insert(debit)
    return Begun(debit.pk, call, endpoint, cutoff)


def take(paid: Paid, session: Session, *, now: datetime) -> None:
    """End a debit as done, and post its money to the locked wallet, which the slip then empties again."""
    if not sql.run_prepared("take_debit", call=paid.pk, now=now):
        raise unavailable()
    sql.run_prepared("post_debit", call=paid.pk, currency=session.currency, now=now)
    balances.remember({session.player_id: balances.Word(paid.balance, now)})


@transaction.atomic
def give_up(pk: int, player_id: int, answer: client.Answer, refusal: Refusal, *, now: datetime) -> None:
    """End a debit that made no bet, with a rollback if the wallet may have taken it."""
    Wallet.objects.select_for_update(no_key=True).get(player=player_id)
    WalletTry.objects.create(
        call_id=pk, outcome=answer.outcome, status=answer.status, text=answer.text, at=now
    )
    untaken = {Outcome.REFUSED: State.REFUSED, Outcome.NOT_SENT: State.NOT_SENT}
    _end(WalletCall.objects.filter(pk=pk), untaken.get(answer.outcome, State.ROLLED_BACK), refusal, now)


def roll_back_abandoned(among: QuerySet[WalletCall], now: datetime) -> None:
    """Roll back the debits whose process has not ended them in time. It has probably died."""
    overdue = among.filter(name=WalletCall.Name.DEBIT, ended_at=None, due_at__lte=now)
    if player_ids := list(overdue.values_list("player", flat=True)[:500]):
        with transaction.atomic():
            wallets = Wallet.objects.filter(pk__in=player_ids).select_for_update(
                no_key=True, skip_locked=True
            )
            _end(overdue.filter(player__in=[wallet.pk for wallet in wallets]), State.ROLLED_BACK, None, now)


def has_ended(pk: int, now: datetime) -> bool:
    """Tell whether another request's debit is over. If that request was refused, raise the same refusal."""
    debit = WalletCall.objects.get(pk=pk)
    if debit.refusal:
        raise Refusal(**debit.refusal)
    if debit.due_at and debit.due_at <= now:
        roll_back_abandoned(WalletCall.objects.filter(pk=pk), now)
    return debit.ended_at is not None


def _end(debits: QuerySet[WalletCall], state: State, refusal: Refusal | None, now: datetime) -> None:
    for debit in debits.filter(ended_at=None):
        debit.state, debit.ended_at, debit.due_at = state, now, None
        debit.refusal = refusal and {"code": refusal.code, "detail": refusal.detail, "status": refusal.status}
        debit.save(update_fields=["state", "ended_at", "due_at", "refusal"])
        if state == State.ROLLED_BACK:
            WalletCall.objects.create(
                key=calls.id_from(debit.key, "rollback"),
                name=WalletCall.Name.ROLLBACK,
                operator_id=debit.operator_id,
                player_id=debit.player_id,
                round_id=debit.round_id,
                amount=debit.amount,
                debit=debit,
                created_at=now,
                due_at=now,
            )


@compiled
def _open_debit(player_id: int, key: str) -> QuerySet[WalletCall, tuple[int, str]]:
    debits = WalletCall.objects.filter(player=player_id, slip_key=key, due_at__isnull=False)
    return debits.values_list("pk", "fingerprint")


@compiled
def _token(token_id: int) -> QuerySet[PlayerToken]:
    return PlayerToken.objects.filter(pk=token_id).select_related("player__operator")


@compiled
def _round(round_id: int) -> QuerySet[Round, Any]:
    return Round.objects.filter(pk=round_id).values_list("key", "table__code", "game", "cutoff")

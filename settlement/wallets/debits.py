"""A debit's row, from before it is sent until it has a slip or a rollback.

A debit changes only under its player's wallet lock, and only while it is open. That is why taking its slip
and rolling it back exclude each other.
"""

import json
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import msgspec
from django.db import transaction
from django.db.models import Exists, F, FilteredRelation, Q, QuerySet

from common import prepared
from common.errors import Refusal
from common.phrases import columns
from common.prepared import compiled
from settlement import phrases, sql
from settlement.models import Outcome, PlayerToken, Wallet, WalletCall, WalletTry
from settlement.players import Session
from settlement.wallets import calls, client
from tables import outbound_pause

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


class Payer(NamedTuple):
    """The token that a slip came with, read with its player and their operator."""

    token: PlayerToken
    under_way: UnderWay | None
    is_paused: bool = False


class OpenRound(NamedTuple):
    id: int
    key: str
    table: str
    game: str
    cutoff: datetime


class Paid(NamedTuple):
    """A debit that the wallet has taken."""

    pk: int
    balance: int


def unavailable() -> Refusal:
    return Refusal("WALLET_UNAVAILABLE", phrases.WALLET_UNAVAILABLE(), 503)


def read_payer(session: Session, key: str) -> Payer:
    for token in _token_and_open_debit(session.token_id, key):
        under_way = UnderWay(token.debit_id, token.fingerprint) if token.debit_id else None
        return Payer(token, under_way, is_paused=not token.may_call)
    raise Refusal("UNAUTHENTICATED", phrases.TOKEN_ENDED(), 401)


def begin(
    payer: Payer, round_: OpenRound, stakes: list[calls.Stake], *, key: str, fingerprint: str, now: datetime
) -> Begun:
    """Store a debit for a slip that has passed its checks, or refuse it if the wallet cannot be called."""
    if payer.is_paused:
        raise unavailable()
    player = payer.token.player
    call = calls.Debit(
        id=calls.new_id(),
        external_id=player.external_id,
        currency=player.currency_id,
        amount=sum(stake.held for stake in stakes),
        session=payer.token.session or None,
        round=round_.id,
        round_key=round_.key,
        table=round_.table,
        game=round_.game,
        bets=stakes,
    )
    endpoint = client.Endpoint.of(player.operator, now)
    if not client.for_players(player.operator_id, call.name).admit(endpoint, call):
        raise unavailable()
    [(pk,)] = sql.run_prepared(
        "insert_debit",
        id=call.id,
        operator=player.operator_id,
        player=player.pk,
        round=round_.id,
        amount=call.amount,
        bets=msgspec.json.encode(stakes).decode(),
        key=key,
        fingerprint=fingerprint,
        now=now,
        due_at=now + timedelta(seconds=endpoint.timeout_s) + GRACE,
    )
    return Begun(pk, call, endpoint, round_.cutoff)


def take(
    paid: Paid, session: Session, *, amount: int, round_id: int, wallet_after: int, now: datetime
) -> None:
    """End a debit as done, and post its money to the locked wallet, which the slip then empties again."""
    if not sql.run_prepared("end_debit", call=paid.pk, state=State.DONE.value, refusal=None, now=now):
        raise unavailable()
    sql.run_combined(
        "post_taken_debit",
        player=session.player_id,
        currency=session.currency,
        amount=amount,
        round=round_id,
        wallet_after=wallet_after,
        words=sql.Rows([(session.player_id, paid.balance, now)]),
        now=now,
    )


@transaction.atomic
def give_up(pk: int, player_id: int, answer: client.Answer, refusal: Refusal, *, now: datetime) -> None:
    """End a debit that made no bet, with a rollback if the wallet may have taken it."""
    sql.run_prepared("lock_wallet", player=player_id)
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


@compiled
def _token_and_open_debit(token_id: int, key: str) -> QuerySet[PlayerToken, Any]:
    is_open = Q(player__wallet_calls__slip_key=key, player__wallet_calls__due_at__isnull=False)
    wallet = (f"player__operator__{name}" for name in client.Endpoint.FIELDS)
    return (
        PlayerToken.objects.filter(pk=token_id)
        .select_related("player__operator")
        .only("session", "player__external_id", "player__currency", *wallet)
        .annotate(debit=FilteredRelation("player__wallet_calls", condition=is_open))
        .annotate(debit_id=F("debit__id"), fingerprint=F("debit__fingerprint"))
        .annotate(may_call=Exists(outbound_pause.allowed()))
    )

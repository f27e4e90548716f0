"""The API's response bodies. Those that the socket shares are in `public_state` and `public_bets`."""

from datetime import datetime
from typing import Generic, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import asdict

from common.times import iso_time
from settlement import launches, play_sessions, player_history, player_protection
from settlement.models import (
    Cause,
    Dispute,
    Entry,
    Limit,
    LimitSet,
    OperatorKey,
    Player,
    PlayerToken,
    PlaySession,
)

T = TypeVar("T")


class Page(Struct, Generic[T]):
    results: list[T]
    next: str | None


class Me(Struct):
    external_id: str
    currency: str
    decimals: int
    balance: int
    in_play: int


class PendingLimit(Struct):
    """A looser limit that has been asked for. An amount of null is a removal."""

    amount: int | None
    confirm_from: str


class LimitView(Struct):
    kind: Limit.Kind
    period: Limit.Period
    amount: int
    used: int
    pending: PendingLimit | None


class Protection(Struct):
    limits: list[LimitView]
    excluded_until: str | None
    blocked: bool


class RealityCheck(Struct):
    minutes: int | None
    operator_minutes: int | None
    own_minutes: int | None
    due_at: str | None


class SessionView(Struct):
    """A player's present stretch of play, and all else that a page must keep showing."""

    started_at: str
    server_time: str
    net: int
    balance: int
    reality_check: RealityCheck
    excluded_until: str | None
    blocked: bool
    site: str
    return_url: str | None
    cashier_url: str | None


class PlayerView(Me):
    limits: list[LimitView]
    excluded_until: str | None
    blocked: bool
    blocked_by_provider: bool = False
    limit_set: str | None = None


class LimitSetView(Struct):
    name: str
    currency: str
    min: int
    max: int
    chips: list[int]
    default: bool


class ListedPlayer(Me):
    excluded_until: str | None
    blocked: bool
    blocked_by_provider: bool
    limit_set: str | None
    created_at: str


class Movement(Struct):
    """One change to a wallet's balance. `amount` is negative where money left the wallet."""

    id: int
    cause: Cause
    amount: int
    balance_after: int
    table: str | None
    round: int | None
    bet: int | None
    transfer: int | None
    created_at: str


class PlayerMovement(Movement):
    external_id: str
    currency: str
    key: str | None = None


class Movements(Struct):
    """A batch of wallet movements.

    Keep `cursor`, and send it as `after` next time. `next` is null when there are no more rows yet.
    """

    results: list[PlayerMovement]
    next: str | None
    cursor: int


class ContestView(Struct):
    id: int
    round: int
    message: str
    status: Literal["open", "closed"]
    answer: str | None
    opened_at: str
    closed_at: str | None


class TransferView(Struct):
    id: int
    balance: int


class Token(Struct):
    token: str
    expires_at: str


class Launch(Token):
    url: str


class IssuedKey(Struct):
    key: str


class KeyView(Struct):
    id: int
    hint: str
    created_at: str
    ends_at: str | None


def me(player: Player) -> Me:
    currency, wallet = player.currency, player.wallet
    return Me(player.external_id, currency.code, currency.decimals, player.balance, wallet.in_play)


def protection_of(player: Player, now: datetime) -> Protection:
    limits = [
        LimitView(
            kind=Limit.Kind(limit.kind),
            period=Limit.Period(limit.period),
            amount=limit.amount,
            used=max(player_protection.used(limit, now), 0),
            pending=_pending(limit),
        )
        for limit in player.limits.order_by("pk")
        if limit.amount is not None
    ]
    return Protection(limits, _exclusion(player, now), player.is_blocked)


def _exclusion(player: Player, now: datetime) -> str | None:
    until = player.excluded_until
    return iso_time(until) if until and until > now else None


def _pending(limit: Limit) -> PendingLimit | None:
    return PendingLimit(limit.pending_amount, iso_time(limit.pending_from)) if limit.pending_from else None


def session_view(session: PlaySession, token: PlayerToken, now: datetime) -> SessionView:
    player, due_at = session.player, play_sessions.check_due_at(session)
    intervals = play_sessions.operators_minutes(session), session.own_minutes
    return SessionView(
        started_at=iso_time(session.started_at),
        server_time=iso_time(now),
        net=player_history.net(player.pk, session.started_at),
        balance=player.balance,
        reality_check=RealityCheck(
            play_sessions.interval(*intervals), *intervals, iso_time(due_at) if due_at else None
        ),
        excluded_until=_exclusion(player, now),
        blocked=player.is_blocked,
        site=launches.site_of(player.operator_id),
        return_url=token.return_url or None,
        cashier_url=token.cashier_url or None,
    )


def player_view(player: Player, now: datetime) -> PlayerView:
    return PlayerView(
        **asdict(me(player)),
        **asdict(protection_of(player, now)),
        blocked_by_provider=player.blocked_by_staff,
        limit_set=player.limit_set.name if player.limit_set else None,
    )


def limit_set_view(each: LimitSet) -> LimitSetView:
    return LimitSetView(each.name, each.currency_id, each.min, each.max, each.chips, each.is_default)


def listed_player(player: Player, now: datetime) -> ListedPlayer:
    return ListedPlayer(
        **asdict(me(player)),
        excluded_until=_exclusion(player, now),
        blocked=player.is_blocked,
        blocked_by_provider=player.blocked_by_staff,
        limit_set=player.limit_set.name if player.limit_set else None,
        created_at=iso_time(player.created_at),
    )


def movement(entry: Entry) -> Movement:
    assert entry.balance_after is not None
    return Movement(
        id=entry.pk,
        cause=Cause(entry.cause),
        amount=entry.wallet_change,
        balance_after=entry.balance_after,
        table=entry.round.table.code if entry.round and entry.round.table else None,
        round=entry.round_id,
        bet=entry.bet_id,
        transfer=entry.transfer_id,
        created_at=iso_time(entry.created_at),
    )


def player_movement(entry: Entry, key: str | None = None) -> PlayerMovement:
    return PlayerMovement(
        **asdict(movement(entry)), external_id=entry.player.external_id, currency=entry.currency_id, key=key
    )


def contest_view(dispute: Dispute) -> ContestView:
    assert dispute.round_id
    return ContestView(
        id=dispute.pk,
        round=dispute.round_id,
        message=dispute.cause,
        status="closed" if dispute.closed_at else "open",
        answer=dispute.answer or None,
        opened_at=iso_time(dispute.opened_at),
        closed_at=iso_time(dispute.closed_at) if dispute.closed_at else None,
    )


def key_view(key: OperatorKey) -> KeyView:
    return KeyView(key.pk, key.hint, iso_time(key.created_at), iso_time(key.ends_at) if key.ends_at else None)

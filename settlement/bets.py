"""Accepts a slip: all of its bets or none, and only once."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
from django.db import connection, transaction
from msgspec import Struct

from common import counters, locks
from common.errors import Refusal
from common.times import Clock, iso_time
from rounds import table_settings
from rounds.games import GAMES
from settlement import player_protection, players, sql, table_access
from settlement.models import Bet, RefusedBet, Slip
from settlement.players import Session
from settlement.public_bets import BetView, bet_view
from settlement.table_limits import add_exposure, check_spots
from tables.models.sources import SILENT_AFTER

#: With `rounds.table_settings.MAX_ODDS`, this keeps a payout's arithmetic inside 64 bits.
MAX_STAKE = 10**12
MAX_WAGERS = 50
MAX_ROUND_ID = 2**53


class Wager(NamedTuple):
    spot: str
    stake: int


class Receipt(Struct):
    bets: list[BetView]
    balance: int


def place(session: Session, *, round_id: int, wagers: Sequence[Wager], key: str, clock: Clock) -> Receipt:
    """Place a slip's bets and return the receipt.

    The caller has already checked the request against the `MAX_` constants above. A Refusal moves no money,
    and is recorded for staff.
    """
    try:
        return _place(session, round_id, wagers, key, clock)
    except Refusal as refusal:
        record_refusal(session, refusal, round_id=round_id, wagers=wagers, key=key, now=clock())
        raise


def record_refusal(
    session: Session,
    refusal: Refusal,
    *,
    round_id: int | None,
    wagers: Sequence[Wager],
    key: str,
    now: datetime,
) -> None:
    counters.count(f"refused:{refusal.code}")
    RefusedBet.objects.create(
        player_id=session.player_id,
        round_id=round_id,
        key=key,
        wagers=[wager._asdict() for wager in wagers],
        code=refusal.code,
        detail=refusal.detail,
        at=now,
    )


@transaction.atomic
def _place(session: Session, round_id: int, wagers: Sequence[Wager], key: str, clock: Clock) -> Receipt:
    ids = {"player": session.player_id, "round": round_id}
    fingerprint = hashlib.blake2b(msgspec.json.encode([round_id, wagers]), digest_size=16).hexdigest()

    balance, stream_id, round_is_free = _lock(session.player_id, round_id)
    # Read the clock this late, so that a slow request body or a stalled first attempt gains no betting time.
    now = clock()
    found = sql.run_prepared("read_bettor", **ids, key=key, now=now, silent_since=now - SILENT_AFTER)
    slip_id, suspended, sandbox, excluded, has_limits, digest, number, table, private, *columns = found[0][2:]
    access = table_access.from_row(session.scale, *columns)
    if slip_id:
        return _first_receipt(slip_id, fingerprint)
    if suspended:
        raise players.suspension()
    if stream_id is None or (table and not access.may_see(table, private)):
        raise Refusal("INVALID_REQUEST", f"round: there is no round {round_id}.", 404)
    if excluded:
        raise Refusal("PLAYER_EXCLUDED", "This player is blocked or has excluded themselves.", 403)
    if not (round_is_free and digest):
        raise Refusal("BETTING_CLOSED", "This round is not taking bets.")
    terms = table_settings.for_betting(digest)

    stakes: Counter[str] = Counter()
    for wager in wagers:
        stakes[wager.spot] += wager.stake
    check_spots(terms, number, stakes, {spot: total for spot, total, *_ in found}, access.limits)
    holds = [wager.stake * GAMES[terms.game].hold_multiple(wager.spot, terms.rules) for wager in wagers]
    if has_limits:
        player_protection.check(session.player_id, stake=stakes.total(), held=sum(holds), now=now)
    if sum(holds) > balance:
        raise Refusal(
            "INSUFFICIENT_FUNDS", f"This slip holds {sum(holds)}, and the balance is {balance}.", 422
        )
    if not sandbox:  # whose bets cost the house nothing, and must not crowd out real ones
        add_exposure(terms, round_id, stakes, session.scale)

    balance_after = balance - sum(holds)
    bet_ids = _write_slip(
        **ids,
        operator=session.operator_id,
        currency=session.currency,
        key=key,
        fingerprint=fingerprint,
        wagers=sql.Rows((place, *wager, holds[place]) for place, wager in enumerate(wagers)),
        held=sum(holds),
        balance=balance,
        balance_after=balance_after,
        now=now,
    )
    counters.count("bets", len(wagers))
    bets = [
        BetView(bet_id, round_id, *wager, held, "open", None, None, iso_time(now))
        for bet_id, wager, held in zip(bet_ids, wagers, holds, strict=True)
    ]
    return Receipt(bets, balance_after)


def _lock(player_id: int, round_id: int) -> tuple[int, int | None, bool]:
    """Lock the wallet, and then the round and its gate.

    Return the balance, the round's stream if there is such a round, and whether the round was free.
    """
    ids = {"player": player_id, "round": round_id}
    if connection.features.has_select_for_update:
        keys = {"round_key": locks.Kind.ROUND.key(round_id), "gate_keys": locks.Kind.GATE.key(0)}
        [(balance, stream_id, is_free, _)] = sql.run_prepared("lock_for_bet", **ids, **keys)
        return balance, stream_id, is_free
    [(balance, stream_id)] = sql.run_prepared("lock_wallet_for_bet", **ids)
    return balance, stream_id, stream_id is not None and locks.for_bet(round_id, stream_id)


def _write_slip(**params: object) -> list[int]:
    """Write the slip, its bets, their rows in the ledger and in the operator's feed, and the debit.

    Return the bets' ids, in the wagers' order.
    """
    if connection.vendor == "postgresql":
        bets = sql.run_prepared("write_slip", **params)
    else:
        steps = ("insert_slip", "insert_bets", "insert_stakes", "insert_bet_changes", "debit_wallet")
        _, bets, *_ = [sql.run_prepared(step, **params) for step in steps]
    return sorted(bet_id for bet_id, *_ in bets)


def _first_receipt(slip_id: int, fingerprint: str) -> Receipt:
    """Return the same receipt that the slip got when it was first accepted."""
    slip = Slip.objects.get(pk=slip_id)
    if slip.fingerprint != fingerprint:
        raise Refusal("IDEMPOTENCY_CONFLICT", "This Idempotency-Key was used for another slip.")
    bets = Bet.objects.filter(round_id=slip.round_id, player_id=slip.player_id, slip=slip).order_by("pk")
    views = [
        msgspec.structs.replace(bet_view(b), status="open", returned=None, refund_reason=None) for b in bets
    ]
    return Receipt(views, slip.balance_after)

"""Accepts a slip: all of its bets or none, and only once."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from django.db import connection, transaction
from msgspec import Struct

from common import counters, locks, prepared
from common.errors import Refusal
from common.phrases import columns
from common.times import Clock, iso_time
from rounds import table_settings
from rounds.games import GAMES
from settlement import phrases, play_sessions, player_protection, players, sql, table_access
from settlement.models import Bet, Operator, RefusedBet, Slip
from settlement.players import Session
from settlement.public_bets import BetView, bet_view
from settlement.table_limits import add_exposure, check_spots
from settlement.wallets import calls, debits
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


class SlipRequest(NamedTuple):
    """A slip as it was asked for. The caller has already checked it against the `MAX_` constants above."""

    session: Session
    round_id: int
    wagers: Sequence[Wager]
    key: str
    clock: Clock

    def record(self, refusal: Refusal) -> None:
        session, round_id, wagers, key, clock = self
        record_refusal(session, refusal, round_id=round_id, wagers=wagers, key=key, now=clock())


def place(session: Session, *, round_id: int, wagers: Sequence[Wager], key: str, clock: Clock) -> Receipt:
    """Place a slip whose money Cutcard holds, and return the receipt."""
    if Operator.objects.get(pk=session.operator_id).is_seamless:
        raise Refusal("WALLET_IS_SEAMLESS", "This player's bets wait for a wallet. Use the API.")
    receipt = submit(SlipRequest(session, round_id, wagers, key, clock))
    assert isinstance(receipt, Receipt)
    return receipt


def submit(slip: SlipRequest) -> Receipt | debits.Begun | debits.UnderWay:
    """Place a slip's bets and return the receipt or, if the operator holds the money, the debit to wait for.

    `wallets.betting.finish` takes a debit from there. A Refusal moves no money, and is recorded for staff.
    """
    try:
        if step := _place(slip, paid=None):
            return step
        raise debits.unavailable()  # after the commit: a rollback costs a connection its prepared statements
    except Refusal as refusal:
        slip.record(refusal)
        raise


def take_paid(slip: SlipRequest, paid: debits.Paid) -> Receipt:
    """Check a slip again and place it, now that the operator's wallet has taken its debit."""
    receipt = _place(slip, paid)
    assert isinstance(receipt, Receipt)
    return receipt


def is_open(round_id: int, now: datetime) -> bool:
    return bool(sql.run_prepared("open_round", round=round_id, now=now, silent_since=now - SILENT_AFTER))


def betting_closed() -> Refusal:
    return Refusal("BETTING_CLOSED", phrases.BETTING_CLOSED())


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
    refused = RefusedBet(
        player_id=session.player_id,
        round_id=round_id,
        key=key,
        wagers=[wager._asdict() for wager in wagers],
        code=refusal.code,
        **columns("detail", refusal.text),
        at=now,
    )
    prepared.insert(refused)


@transaction.atomic
def _place(slip: SlipRequest, paid: debits.Paid | None) -> Receipt | debits.Begun | debits.UnderWay | None:
    """Check a slip, and then write it or begin its debit. Return None if its wallet keeps failing."""
    session, round_id, wagers, key, clock = slip
    ids = {"player": session.player_id, "round": round_id}
    fingerprint = hashlib.blake2b(msgspec.json.encode([round_id, wagers]), digest_size=16).hexdigest()

    balance, stream_id, round_is_free = _lock(session.player_id, round_id)
    # Read the clock this late, so that a slow request body or a stalled first attempt gains no betting time.
    now = clock()
    found = sql.run_prepared("read_bettor", **ids, key=key, now=now, silent_since=now - SILENT_AFTER)
    slip_id, suspended, sandbox, seamless, excluded, has_limits = found[0][2:8]
    checked_at, operator_minutes, own_minutes, *about_round = found[0][8:]
    digest, number, round_key, cutoff, table, private, *columns = about_round
    access = table_access.from_row(session.scale, *columns)
    if slip_id:
        return _first_receipt(slip_id, fingerprint)
    payer = debits.read_payer(session, key) if seamless and not paid else None
    if payer and payer.under_way:
        _require_same(payer.under_way.fingerprint, fingerprint)
        return payer.under_way
    if suspended:
        raise players.suspension()
    if stream_id is None or (table and not access.may_see(table, private)):
        raise Refusal("INVALID_REQUEST", phrases.NO_SUCH_ROUND(id=round_id), 404)
    if excluded:
        raise Refusal("PLAYER_EXCLUDED", phrases.EXCLUDED(), 403)
    if not (round_is_free and digest):
        raise betting_closed()
    if (operator_minutes or own_minutes) and not paid:
        minutes = play_sessions.interval(operator_minutes, own_minutes)
        checked_at = checked_at and checked_at.replace(tzinfo=UTC)
        play_sessions.require_checked(session.player_id, checked_at, minutes, now)
    terms = table_settings.for_betting(digest)

    stakes: Counter[str] = Counter()
    for wager in wagers:
        stakes[wager.spot] += wager.stake
    check_spots(terms, number, stakes, {spot: total for spot, total, *_ in found}, access.limits)
    holds = [wager.stake * GAMES[terms.game].hold_multiple(wager.spot, terms.rules) for wager in wagers]
    if has_limits:
        player_protection.check(session.player_id, stake=stakes.total(), held=sum(holds), now=now)
    if sum(holds) > balance and not (seamless or paid):
        raise Refusal("INSUFFICIENT_FUNDS", phrases.INSUFFICIENT_FUNDS(held=sum(holds), balance=balance), 422)
    if not sandbox:  # whose bets cost the house nothing, and must not crowd out real ones
        add_exposure(terms, round_id, stakes, session.scale, only_check=bool(payer))

    if payer:
        round_ = debits.OpenRound(round_id, round_key, table, terms.game, cutoff.replace(tzinfo=UTC))
        to_take = [calls.Stake(*wager, held) for wager, held in zip(wagers, holds, strict=True)]
        return debits.begin(payer, round_, to_take, key=key, fingerprint=fingerprint, now=now)
    return _write(slip, holds, paid, fingerprint=fingerprint, balance=balance, now=now)


def _write(
    slip: SlipRequest,
    holds: list[int],
    paid: debits.Paid | None,
    *,
    fingerprint: str,
    balance: int,
    now: datetime,
) -> Receipt:
    """Write a slip that has passed its checks: its bets, their rows in the ledger and the operator's feed."""
    session, round_id, wagers, key, _ = slip
    if paid:
        balance += sum(holds)
        debits.take(paid, session, amount=sum(holds), round_id=round_id, wallet_after=balance, now=now)
    balance_after = paid.balance if paid else balance - sum(holds)
    written = sql.run_combined(
        "write_slip",
        player=session.player_id,
        round=round_id,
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
        for (bet_id, *_), wager, held in zip(sorted(written), wagers, holds, strict=True)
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


def _first_receipt(slip_id: int, fingerprint: str) -> Receipt:
    """Return the same receipt that the slip got when it was first accepted."""
    slip = Slip.objects.get(pk=slip_id)
    _require_same(slip.fingerprint, fingerprint)
    bets = Bet.objects.filter(round_id=slip.round_id, player_id=slip.player_id, slip=slip).order_by("pk")
    views = [
        msgspec.structs.replace(bet_view(b), status="open", returned=None, refund_reason=None) for b in bets
    ]
    return Receipt(views, slip.balance_after)


def _require_same(first: str, fingerprint: str) -> None:
    if first != fingerprint:
        raise Refusal("IDEMPOTENCY_CONFLICT", phrases.KEY_REUSED())

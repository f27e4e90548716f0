"""Locks, reads and writes the rows of a batch of slips, with one statement each."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
from django.db import connection
from msgspec import Struct

from common import locks
from settlement import sql
from tables.models.sources import SILENT_AFTER


class Locked(Exception):
    """Another transaction holds a lock that the slip needs. No money has moved, so it can be tried again."""


class Asked(Struct):
    player: int
    round: int
    key: str


class Held(NamedTuple):
    """What locking found for a slip. A round that is not free is being closed or settled."""

    balance: int
    round_exists: bool
    round_is_free: bool


class Bettor(NamedTuple):
    """All that a slip's checks read. `terms` and the next three are None unless the round takes bets."""

    slip_id: int | None
    suspended: bool
    sandbox: bool
    seamless: bool
    excluded: bool
    has_limits: bool
    operator_minutes: int | None
    own_minutes: int | None
    table: str
    private: bool
    terms: str | None
    number: int
    round_key: str
    cutoff: datetime
    checked_at: datetime | None
    #: The player's total so far on each spot.
    staked: dict[str, int]
    #: What `table_access.from_row` takes.
    access: Sequence[Any]


class NewSlip(Struct):
    player: int
    round: int
    key: str
    fingerprint: str
    held: int
    #: The wallet's balance before the slip, and the balance that its receipt shows.
    balance: int
    shown_balance: int


class NewBet(Struct):
    place: int
    player: int
    round: int
    key: str
    operator: int
    currency: str
    spot: str
    stake: int
    held: int


def lock(asked: Sequence[Asked], *, wait: bool) -> dict[int, Held]:
    """Lock each slip's wallet, and then its round and its gate. Return those that were locked, by player."""
    records = sql.Records(asked)
    if not connection.features.has_select_for_update:
        return {
            player: Held(balance, stream is not None, stream is not None and locks.for_bet(round_id, stream))
            for player, balance, round_id, stream in sql.run_prepared("lock_wallets_for_bets", asked=records)
        }
    keys = {"round_keys": locks.Kind.ROUND.key(0), "gate_keys": locks.Kind.GATE.key(0)}
    rows = sql.run_prepared("lock_for_bets" if wait else "try_lock_for_bets", asked=records, **keys)
    return {
        player: Held(balance, stream is not None, is_free)
        for player, balance, stream, is_free, has_gate, *_ in rows
        if has_gate is not False
    }


def read(asked: Sequence[Asked], now: datetime) -> dict[int, Bettor]:
    if not asked:
        return {}
    rows = sql.run_prepared(
        "read_bettors", asked=sql.Records(asked), now=now, silent_since=now - SILENT_AFTER
    )
    bettors = {}
    for player, *columns in rows:
        *plain, cutoff, checked_at, staked = columns[:16]
        times = (time and time.replace(tzinfo=UTC) for time in (cutoff, checked_at))
        bettors[player] = Bettor._make([*plain, *times, msgspec.json.decode(staked or "{}"), columns[16:]])
    return bettors


def write(slips: Sequence[NewSlip], bets: Sequence[NewBet], now: datetime) -> list[int]:
    """Write slips, their bets, and the rows of the ledger and the operators' feeds. Return the bets' ids."""
    if not slips:
        return []
    written = sql.run_combined("write_slips", slips=sql.Records(slips), bets=sql.Records(bets), now=now)
    return sorted(pk for pk, *_ in written)

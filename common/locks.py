"""Every lock that guards an event or a bet, in the order in which they must be taken.

1. `staff_edit`  one for the whole back office: a form checks that nothing has changed, and then saves.
2. proposer      their user row, while they move money with no second person (`settlement.allowances`).
3. `stream`      whoever changes a stream's rounds: a worker, or staff.
4. `round`       shared by bets; exclusive to close or settle.
5. `guardrails`  one source's count of corrections.
6. wallets       their rows, by id (`settlement.ledger` and `settlement.settle`).
7. `credit`      shared by one operator's transfers; exclusive to add them up (`settlement.credit`).
8. `gate`        shared by bets; exclusive for the inbox to stop them.
9. `exposure`    one round's totals, while bets are added to them (`settlement.exposure`).

Only bets take a lock after the gate. An ack therefore never waits for a worker, even a frozen one.

They are advisory locks because those queue fairly: with shared row locks, a steady flow of bets could
block a stopping event forever. On SQLite a transaction holds the one write lock from its first statement,
so there is nothing to take.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from django.db import DEFAULT_DB_ALIAS, connections

from common import prepared

#: How long a request waits for a lock, before it is answered BUSY.
LOCK_WAIT_S = 3
#: How long a stopping event waits for the bets that are past the gate. Giving up would let new bets in, so
#: this is longer than PostgreSQL lets a frozen process keep its transaction.
GATE_TIMEOUT = "15s"


class Kind(IntEnum):
    STREAM = 1
    ROUND = 2
    GUARDRAILS = 3
    GATE = 4
    STAFF_EDIT = 5
    CREDIT = 6
    EXPOSURE = 7
    STAFF_LOG = 8

    def key(self, id_: int) -> int:
        return self << 56 | id_


def staff_edit() -> None:
    _call("pg_advisory_xact_lock", Kind.STAFF_EDIT, [0])


def staff_log() -> bool:
    """Try to lock the staff log's chain. It is outside the order: its transaction takes no other lock."""
    return _call("pg_try_advisory_xact_lock", Kind.STAFF_LOG, [0])


def stream(stream_id: int, *, wait: bool = True) -> bool:
    """Lock a stream, and return whether the lock was taken. With `wait`, it always is."""
    return _call("pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock", Kind.STREAM, [stream_id])


def rounds(round_ids: Iterable[int]) -> None:
    _call("pg_advisory_xact_lock", Kind.ROUND, round_ids)


def guardrails(source_id: int) -> None:
    _call("pg_advisory_xact_lock", Kind.GUARDRAILS, [source_id])


def credit(operator_id: int, *, shared: bool) -> None:
    _call("pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock", Kind.CREDIT, [operator_id])


def for_bet(round_id: int, stream_id: int) -> bool:
    """Take shared locks on the round and the gate. Return False if the round is being closed or settled.

    The bet would be refused anyway, so this never waits for the round. That is why the caller may already
    hold the wallet's lock.
    """
    calls = ["pg_try_advisory_xact_lock_shared(%s)", "pg_advisory_xact_lock_shared(%s)"]
    return _select(calls, [Kind.ROUND.key(round_id), Kind.GATE.key(stream_id)])


def gates(stream_ids: Iterable[int]) -> None:
    if keys := [Kind.GATE.key(id_) for id_ in sorted(stream_ids)]:
        calls = ["set_config('lock_timeout', %s, true)", *["pg_advisory_xact_lock(%s)"] * len(keys)]
        _select(calls, [GATE_TIMEOUT, *keys])


def exposure(round_id: int, *, wait: bool) -> bool:
    return _call("pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock", Kind.EXPOSURE, [round_id])


def _call(function: str, kind: Kind, ids: Iterable[int]) -> bool:
    keys = [kind.key(id_) for id_ in sorted(ids)]
    return _select([f"{function}(%s)"] * len(keys), keys)


def _select(calls: list[str], arguments: Sequence[object]) -> bool:
    db = connections[DEFAULT_DB_ALIAS]
    assert db.in_atomic_block, "a lock lasts only as long as its transaction"
    if not calls or db.vendor != "postgresql":
        return True
    [taken] = prepared.execute("SELECT " + ", ".join(calls), arguments)
    return False not in taken

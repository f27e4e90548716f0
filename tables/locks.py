"""Every lock that guards an event or a bet, in the order in which they must be taken.

1. `stream`      whoever changes a stream's rounds: a worker, or staff.
2. `round`       shared by bets; exclusive to close or settle.
3. `guardrails`  one source's count of corrections.
4. wallets       their rows, by id (`settlement.ledger` and `settlement.settle`).
5. `gate`        shared by bets; exclusive for the inbox to stop them.

The gate comes last so that whoever holds it waits for nothing else. An ack therefore never waits for a
worker, even a frozen one.

They are advisory locks because those queue fairly: shared row locks let a steady flow of bets starve
the event that is trying to stop them. On SQLite a transaction holds the one write lock from its first
statement, so there is nothing to take.
"""

from collections.abc import Iterable
from enum import IntEnum

from django.db import connection


class Kind(IntEnum):
    STREAM = 1
    ROUND = 2
    GUARDRAILS = 3
    GATE = 4

    def key(self, id_: int) -> int:
        return self << 56 | id_


def stream(stream_id: int, *, wait: bool = True) -> bool:
    """Whether the lock was taken, which it always is after waiting."""
    return _call("pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock", Kind.STREAM, [stream_id])


def round_for_bet(round_id: int) -> bool:
    """False if the round is being closed or settled, which is no use waiting for."""
    return _call("pg_try_advisory_xact_lock_shared", Kind.ROUND, [round_id])


def rounds(round_ids: Iterable[int]) -> None:
    _call("pg_advisory_xact_lock", Kind.ROUND, round_ids)


def guardrails(source_id: int) -> None:
    _call("pg_advisory_xact_lock", Kind.GUARDRAILS, [source_id])


def gate_for_bet(stream_id: int) -> None:
    _call("pg_advisory_xact_lock_shared", Kind.GATE, [stream_id])


def gates(stream_ids: Iterable[int]) -> None:
    _call("pg_advisory_xact_lock", Kind.GATE, stream_ids)


def _call(function: str, kind: Kind, ids: Iterable[int]) -> bool:
    assert connection.in_atomic_block, "a lock lasts only as long as its transaction"
    keys = [kind.key(id_) for id_ in sorted(ids)]
    if not keys or connection.vendor != "postgresql":
        return True
    with connection.cursor() as cursor:
        cursor.execute("SELECT " + ", ".join([f"{function}(%s)"] * len(keys)), keys)
        return False not in cursor.fetchone()

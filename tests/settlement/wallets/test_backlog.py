"""Many calls are written at once, while PostgreSQL's statistics still say that none is ever open."""

import pytest
from django.db import connection

from settlement import players
from settlement.wallets import outbox
from settlement.wallets.debit_batch import DebitBatch

pytestmark = [pytest.mark.postgres, pytest.mark.cooks_the_books]

BACKLOG = 1000
ADD_CREDITS = """
INSERT INTO settlement_walletcall (
    key, name, operator_id, player_id, round_id, amount, reason, fingerprint, created_at,
    state, try_count, due_at, is_sending, ended_at
)
SELECT %(state)s || n, 'credit', %(operator)s, -n, 0, 1, '', '', %(now)s,
    %(state)s, 0, %(due_at)s, FALSE, %(ended_at)s
FROM generate_series(1, %(count)s) n
"""
ROWS_READ = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = %s"


def rows_read_by(work):
    with connection.cursor() as cursor:
        [before] = cursor.execute(ROWS_READ, ["settlement_walletcall"]).fetchone()
        work()
        [after] = cursor.execute(ROWS_READ, ["settlement_walletcall"]).fetchone()
    return after - before


def test_neither_a_bet_nor_the_sender_reads_a_backlog_over_and_over(wallet, sam, clock):
    now = clock()
    credits = {"operator": wallet.operator.pk, "now": now, "count": BACKLOG}
    with connection.cursor() as cursor:
        cursor.execute(ADD_CREDITS, credits | {"state": "done", "due_at": None, "ended_at": now})
        cursor.execute("ANALYZE settlement_walletcall")
        cursor.execute(ADD_CREDITS, credits | {"state": "unanswered", "due_at": now, "ended_at": None})

    session = players.authenticate(sam.token, now)
    assert rows_read_by(lambda: DebitBatch([(session, "k")], now)) == 0
    assert rows_read_by(lambda: outbox.seamless_operators(now)) < BACKLOG + 10
    assert 0 < rows_read_by(outbox.first_in_line().count) < 10 * BACKLOG

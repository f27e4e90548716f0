"""A cursor from before a restore skips no row, or is refused with where to start again."""

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from cutcard.ops import backups
from tests.support.api import problem

pytestmark = [pytest.mark.both_databases, pytest.mark.django_db(transaction=True)]


def test_a_feed_goes_on_from_a_kept_cursor_and_refuses_a_lost_one(studio, alice, operator):
    def cursors():
        return {feed: operator.read(f"operator/{feed}")["cursor"] for feed in ("bets", "transactions")}

    def assert_refused():
        for feed, cursor in lost.items():
            answer = operator.get(f"operator/{feed}?after={cursor}")
            assert (problem(answer), answer.json()["restart_after"]) == ((409, "CURSOR_LOST"), kept[feed])
        for route in ("bets", "me/rounds"):
            assert problem(alice.api.get(f"{route}?cursor={lost_bet['id']}")) == (409, "CURSOR_LOST")

    studio.open()
    alice.bet(banker=100)
    kept = cursors()
    with transaction.atomic():  # what comes after the backup
        [lost_bet] = alice.bet(banker=200)["bets"]
        lost = cursors()
        transaction.set_rollback(True)
    assert_refused()

    backups.treat_as_restored()
    new = [alice.bet(banker=stake)["bets"][0]["id"] for stake in (300, 400)]
    assert lost_bet["id"] < min(new) < 2**53
    assert_refused()
    assert [row["id"] for row in operator.read(f"operator/bets?after={kept['bets']}")["results"]] == new
    pages = operator.pages(f"operator/transactions?after={kept['transactions']}")
    assert [[row["amount"] for row in page] for page in pages] == [[-300, -400]]


def test_the_bet_feed_reads_only_its_operators_rows(studio, alice, operator):
    """No index gives everybody's in order of id, so any other statement would scan the table."""
    studio.open()
    alice.bet(banker=100)
    cursor = operator.read("operator/bets")["cursor"]
    with CaptureQueriesContext(connection) as queries:
        statuses = [
            operator.get(f"operator/bets?after={after}").status_code for after in (cursor, cursor + 1)
        ]
        reads = [query["sql"] for query in queries if 'FROM "settlement_betchange"' in query["sql"]]
    assert statuses == [200, 409]
    assert {'"operator_id" = ' in read for read in reads} == {True}


def test_a_cursor_at_an_id_that_a_failed_transaction_used_is_not_lost(studio, alice, operator):
    """Release 1 gave out such cursors."""
    studio.open()
    with transaction.atomic():
        alice.bet(banker=100)
        unused = operator.read("operator/transactions")["cursor"]
        transaction.set_rollback(True)
    alice.bet(banker=200)
    alice.bet(banker=300)
    assert operator.read(f"operator/transactions?after={unused}")["results"][-1]["amount"] == -300

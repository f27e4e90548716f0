"""How many statements each hot path takes. One more is a cost on every bet or event."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cutcard import pipeline
from tests.support.studio import BANKER_SIX, Bettor

pytestmark = pytest.mark.both_databases

LOCKING = ("SELECT pg_", "SELECT set_config")


def statements(work):
    """Less those that only one of the databases needs, and the savepoints that stand in for a transaction."""
    with CaptureQueriesContext(connection) as captured:
        work()
    return sum("SAVEPOINT" not in query["sql"] and not query["sql"].startswith(LOCKING) for query in captured)


def work_off(studio):
    stream_id = studio.source_table.pk
    return statements(lambda: pipeline.step(stream_id, limit=100, now=studio.clock()))


@pytest.mark.parametrize("stakes", [{"banker": 100}, {"banker": 100, "tie": 100, "big": 100}])
def test_a_slip_of_any_size(studio, alice, stakes):
    studio.open()
    round_ = studio.round
    assert statements(lambda: alice.bet(round_, **stakes)) == (4 if connection.vendor == "postgresql" else 8)


def test_storing_a_card_and_applying_any_number(studio):
    studio.open()
    studio.close()
    studio.workers_up = False
    assert statements(lambda: studio.card("P1", "2C")) == 4
    assert work_off(studio) == 6
    studio.deal(BANKER_SIX)
    assert work_off(studio) == 6


@pytest.mark.parametrize("tables", [2, 6])
def test_storing_cards_from_any_number_of_tables(studio, make_studio, tables):
    studios = [studio, *(make_studio(table=f"C{n}", beside=studio) for n in range(1, tables))]
    for each in studios:
        each.open()
    studio.workers_up = False
    cards = [each.event("card", {"pos": "P1", "card": "2C"}) for each in studios]
    assert statements(lambda: studio.post(*cards)) == 4
    studio.work()
    assert [each.round.status for each in studios] == ["closed"] * tables


@pytest.mark.parametrize("players", [1, 20])
def test_settling_any_number_of_bets(studio, players):
    studio.open()
    for number in range(players):
        Bettor(studio, f"player {number}").bet(banker=100, tie=100)
    studio.close()
    studio.workers_up = False
    studio.result(BANKER_SIX)
    assert work_off(studio) == 18


def test_counting_a_shoes_cards_adds_one_to_a_result_and_none_to_a_card(studio, alice):
    studio.info(decks=8)
    studio.open()
    alice.bet(banker=100)
    studio.close()
    studio.workers_up = False
    studio.deal(BANKER_SIX)
    assert work_off(studio) == 6
    studio.result(BANKER_SIX)
    assert work_off(studio) == 19


def test_a_slip_that_waits_for_a_wallet(studio, wallet):
    studio.open()
    sam, round_ = wallet.player("sam"), studio.round
    assert statements(lambda: sam.bet(round_, banker=100)) == (
        11 if connection.vendor == "postgresql" else 17
    )

import pytest

from cutcard import pipeline
from cutcard.backoffice.floor import board_state
from rounds import binding, crashing_events, pausing
from tests.support.back_office import text_of
from tests.support.blackjack import clean, overpaid
from tests.support.studio import BANKER_SIX, PLAYER_NINE

pytestmark = pytest.mark.both_databases


def row_of(studio):
    return next(
        row for row in board_state.read(studio.clock()).rows if row.stream.pk == studio.source_table.pk
    )


def troubles(studio):
    return [trouble.words for trouble in row_of(studio).troubles]


def test_a_row_follows_its_round_and_the_money_in_it(studio, alice, bob):
    def seen():
        row = row_of(studio)
        return row.phase, row.seconds_left, sum(row.in_play.values())

    assert seen() == ("idle", None, 0)
    studio.open(20)
    alice.bet(banker=1000)
    bob.bet(tie=200)
    studio.wait(4)
    assert seen() == ("betting", 15, 1200)
    studio.close()
    assert seen() == ("closed", None, 1200)
    studio.card("P1", "2C")
    assert seen() == ("dealing", None, 1200)
    studio.result(BANKER_SIX)
    assert seen() == ("settled", None, 0)


def test_with_the_workers_down_the_countdown_stops_and_the_lag_grows(studio):
    studio.open()
    studio.workers_up = False
    studio.close()
    studio.wait(7)
    assert (row_of(studio).seconds_left, row_of(studio).lag.seconds) == (None, 7)
    assert troubles(studio) == ["Workers behind"]


def test_the_worst_table_comes_first(make_studio, staff, clock):
    fine, paused, faulty, parked = (make_studio(table=name) for name in "ABCD")
    pausing.pause(table=paused.table, act=paused.act(staff("mei")))
    faulty.send("card", {"pos": "nowhere"})
    crashing_events.park(parked.source_table.pk, KeyError(), now=clock())
    assert [row.table.code for row in board_state.read(clock()).rows] == ["D", "C", "B", "A"]
    assert [troubles(each) for each in (fine, paused, faulty)] == [[], ["Paused"], ["1 incident"]]


@pytest.mark.parametrize(
    ("skew", "wait", "trouble"), [(5, 0, "Clock off"), (0, 10, "Source silent"), (None, 300, "No events")]
)
def test_a_source_that_is_late_or_quiet_shows(studio, skew, wait, trouble):
    if skew is not None:
        studio.heartbeat(skew_seconds=skew)
    studio.clock.advance(wait)
    assert troubles(studio)[0] == trouble


def test_an_unbound_table_stays_while_it_holds_bets(studio, alice, clock):
    studio.open()
    alice.bet(banker=1000)
    binding.unbind(studio.table, act=studio.act())
    assert troubles(studio) == ["Unbound"]
    studio.result(BANKER_SIX)
    assert (board_state.read(clock()).rows, len(board_state.read(clock()).discovered)) == ([], 1)


def test_a_blackjack_table_shows_its_last_round_and_its_lag(camera, clock, monkeypatch):
    camera.play(overpaid())
    assert board_state.read(clock()).rows[0].phase == "review"
    monkeypatch.setattr(pipeline, "step", lambda *args, **kwargs: False)
    camera.post(clean())
    clock.advance(5)
    row = board_state.read(clock()).rows[0]
    assert (row.phase, row.lag.seconds, row.troubles[0].words) == ("waiting", 5, "Workers behind")


def test_the_home_page_has_discovered_tables_and_disputes_above_the_tables(
    studio, alice, make_studio, staff_client
):
    make_studio(table="B002", beside=studio, bind=False)
    studio.open(dealer={"id": "7", "name": "Mei"})
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    client = staff_client("Table admin")
    live = text_of(client.get("/admin/board/"))
    assert live in text_of(client.get("/admin/"))
    assert live.index("Studio 1 / B002") < live.index("19.50") < live.index("Mei")

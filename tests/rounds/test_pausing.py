import pytest

from rounds import pausing, public_state
from tables.models import Pause, StaffAction
from tests.support.studio import BANKER_SIX, TIE, Bettor, result_of

WRONG = result_of(BANKER_SIX, winner="P")


@pytest.fixture(params=["table", "source", "everything"])
def scope(request, studio):
    return {} if request.param == "everything" else {request.param: getattr(studio, request.param)}


def test_bets_stop_at_once_and_the_round_still_settles(studio, alice, scope):
    studio.open()
    alice.bet(banker=1000)
    pausing.pause(act=studio.act(), **scope)
    assert alice.refusal(banker=1000)
    assert public_state.last_shown(studio.table).status == "paused"
    studio.result(BANKER_SIX)
    assert alice.net == 950


def test_a_studio_cannot_undo_a_pause(studio, alice, scope):
    pausing.pause(act=studio.act(), **scope)
    studio.send("table.status", {"status": "open"})
    studio.open()
    assert alice.refusal(banker=1000)
    assert public_state.last_shown(studio.table).status == "paused"


def test_a_round_that_opened_in_a_pause_takes_no_bets_if_a_worker_meets_it_after(studio, alice, scope):
    studio.workers_up = False
    pausing.pause(act=studio.act(), **scope)
    studio.open()
    pausing.resume(act=studio.act(), **scope)
    studio.work()
    assert alice.refusal(banker=1000) == "BETTING_CLOSED"


def test_bets_start_again_with_the_round_after_a_resume(studio, alice, scope):
    studio.open()
    pausing.pause(act=studio.act(), **scope)
    pausing.resume(act=studio.act(), **scope)
    assert alice.refusal(banker=1000)
    studio.result(TIE)
    studio.open()
    assert alice.refusal(banker=1000) is None


def test_a_pause_reaches_no_further_than_it_says(studio, alice, make_studio):
    sibling, stranger = make_studio(table="B002", beside=studio), make_studio(table="B003")
    for each in (studio, sibling, stranger):
        each.open()

    def taking_bets():
        return [not alice.refusal(each.round, banker=100) for each in (studio, sibling, stranger)]

    pausing.pause(act=studio.act(), table=studio.table)
    assert taking_bets() == [False, True, True]
    pausing.pause(act=studio.act(), source=studio.source)
    assert taking_bets() == [False, False, True]
    pausing.pause(act=studio.act())
    assert taking_bets() == [False, False, False]


def test_resuming_everything_leaves_the_pause_of_one_table(studio, alice):
    pausing.pause(act=studio.act(), table=studio.table)
    pausing.pause(act=studio.act())
    pausing.resume(act=studio.act())
    studio.open()
    assert alice.refusal(banker=1000)


def test_a_table_bound_during_a_pause_is_paused(make_studio):
    studio = make_studio(bind=False)
    pausing.pause(act=studio.act())
    studio.bind()
    studio.open()
    assert Bettor(studio, "alice").refusal(banker=1000)


def test_pausing_or_resuming_twice_is_logged_once(studio, scope):
    for operation in (pausing.pause, pausing.pause, pausing.resume, pausing.resume):
        operation(act=studio.act(), **scope)
    actions = StaffAction.objects.order_by("pk").values_list("action", flat=True)
    assert list(actions) == ["add source", "bind table", "pause", "resume"]


@pytest.mark.parametrize(
    ("results", "paused"),
    [([WRONG, WRONG], False), ([WRONG, WRONG, TIE, WRONG], False), ([TIE, WRONG, WRONG, WRONG], True)],
)
def test_three_held_rounds_in_a_row_pause_the_table(studio, alice, results, paused):
    for result in results:
        studio.open()
        alice.bet(banker=100)
        studio.result(result)
    studio.open()
    assert Pause.objects.filter(table=studio.table).exists() == paused
    assert ("TABLE_PAUSED" in studio.incidents) == paused
    assert bool(alice.refusal(banker=100)) == paused


def test_rounds_are_in_a_row_whatever_order_they_were_held_in(studio):
    for _ in range(3):
        studio.open()
    for number in (1, 3, 2):
        assert not Pause.objects.exists()
        studio.result(WRONG, round=number)
    assert Pause.objects.get().table == studio.table

from datetime import timedelta

import pytest

from cutcard import tasks
from cutcard.ops import retention
from rounds import timeline
from rounds.models import Event, Revision, Round
from settlement.disputes.cases import contest
from settlement.models import Bet, Entry
from tests.support.studio import BANKER_SIX, PLAYER_NINE

pytestmark = pytest.mark.both_databases

DAY = 86_400


@pytest.fixture
def prune(settings, clock):
    def after(days, keeping=30):
        settings.EVENT_RETENTION_DAYS = keeping
        clock.advance(days * DAY)
        tasks.prune()
        return list(Event.objects.order_by("position").values_list("type", flat=True))

    return after


def play(studio, player):
    studio.open()
    player.bet(banker=1000)
    studio.send("dealer.change", {"dealer": {"id": "7", "name": "Seven"}})
    studio.result(BANKER_SIX)
    return studio.round


def test_old_events_go_and_newer_ones_and_all_the_money_stay(studio, alice, clock, prune, monkeypatch):
    monkeypatch.setattr(retention, "EVENTS_PER_DELETE", 2)
    play(studio, alice)
    clock.advance(2 * DAY)
    play(studio, alice)
    before = [model.objects.count() for model in (Round, Revision, Bet, Entry)]
    assert prune(29) == ["round.open", "dealer.change", "round.result"]
    assert [model.objects.count() for model in (Round, Revision, Bet, Entry)] == before
    assert prune(2) == []
    play(studio, alice)
    assert alice.net == 3 * 950


def test_nothing_goes_unless_retention_is_set(studio, alice, prune):
    play(studio, alice)
    assert len(prune(1000, keeping=0)) == 4


@pytest.mark.parametrize("why", ["an open dispute", "a closed dispute", "a contest", "no result"])
def test_a_round_in_question_keeps_its_whole_timeline(studio, alice, clock, prune, why):
    play(studio, alice)
    if why == "no result":
        studio.open()
        studio.close()
    else:
        play(studio, alice)
    kept = studio.round
    if why == "a contest":
        contest(alice.player, kept, message="Look again.", now=clock())
    elif why.endswith("dispute"):
        studio.correct(PLAYER_NINE)
        if why == "a closed dispute":
            kept.disputes.update(closed_at=clock())
    play(studio, alice)
    lines = [line.event.pk for line in timeline.of_round(kept)]

    assert len(prune(31)) == len(lines) > 1
    assert [line.event.pk for line in timeline.of_round(kept)] == lines


def test_an_event_that_no_worker_has_applied_is_never_too_old(studio, alice, clock):
    studio.open()
    alice.bet(banker=1000)
    studio.workers_up = False
    studio.result(BANKER_SIX)
    studio.send("dealer.change", {"dealer": {"id": "7", "name": "Seven"}})
    assert sum(retention.prune(before=clock() + timedelta(days=1))) == 1
    studio.work()
    assert alice.net == 950

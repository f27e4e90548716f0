import pytest

from rounds.blackjack.mqtt_outbox import Outbox
from rounds.models import BlackjackOutcome
from tests.support.blackjack import clean


class Broker:
    def __init__(self, camera):
        self.camera, self.clock, self.outbox = camera, camera.clock, Outbox(camera.source)

    def new_outcome(self):
        outcome = self.camera.play(clean()).outcomes.get()
        BlackjackOutcome.objects.filter(pk=outcome.pk).update(due=True)
        return outcome.pk

    def offered(self, *unacked):
        return [pk for pk, _, _ in self.outbox.next(unacked, now=self.clock())]

    def takes(self, pk):
        assert self.offered() == [pk]
        self.outbox.note_acked([pk], now=self.clock())

    def hangs_up_on(self, *pks, times=1):
        for _ in range(times):
            assert self.offered() == list(pks)
            self.outbox.note_disconnect(pks, now=self.clock())


@pytest.fixture
def broker(camera):
    return Broker(camera)


def test_after_a_hang_up_outcomes_go_singly_until_the_culprit_is_set_aside(broker, camera):
    first, culprit, last = (broker.new_outcome() for _ in range(3))
    broker.hangs_up_on(first, culprit, last)
    assert broker.offered(first) == []
    broker.takes(first)
    broker.hangs_up_on(culprit)
    assert "OUTCOME_REFUSED" not in camera.incidents
    broker.hangs_up_on(culprit)
    assert "OUTCOME_REFUSED" in camera.incidents
    broker.takes(last)
    assert broker.offered() == []


def test_those_set_aside_take_turns_every_five_minutes_behind_any_other(broker, clock):
    broker.hangs_up_on(one := broker.new_outcome(), times=3)
    broker.hangs_up_on(two := broker.new_outcome(), times=3)
    clock.advance(299)
    assert broker.offered() == []
    clock.advance(1)
    broker.takes(broker.new_outcome())
    broker.hangs_up_on(one)
    assert broker.offered() == []
    clock.advance(300)
    broker.takes(two)
    broker.takes(one)

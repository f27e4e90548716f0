from rounds.models import BlackjackOutcome
from rounds.vision.outbox import Outbox
from tables.models import Incident, Source
from tests.support.vision import clean


def test_after_a_hang_up_outcomes_go_singly_and_the_culprit_waits_five_minutes(camera, clock):
    for _ in range(3):
        camera.play(clean())
    BlackjackOutcome.objects.update(due=True)
    outbox = Outbox(Source.objects.get())

    def offered(*unacked):
        return [pk for pk, _, _ in outbox.next(unacked, now=clock())]

    first, culprit, last = offered()
    outbox.note_hang_up([first, culprit, last], now=clock())
    assert (offered(), offered(first)) == ([first], [])
    outbox.note_acked([first], now=clock())
    for _ in range(2):
        assert offered() == [culprit]
        assert not Incident.objects.filter(code="OUTCOME_REFUSED")
        outbox.note_hang_up([culprit], now=clock())
    assert Incident.objects.filter(code="OUTCOME_REFUSED")
    assert offered() == [last]
    outbox.note_acked([last], now=clock())

    clock.advance(299)
    assert offered() == []
    clock.advance(1)
    assert offered() == [culprit]

import pytest

from cutcard import pipeline
from rounds import crashing_events, lifecycle, public_state
from rounds.models import Stream
from tables.models import Incident, StaffAction
from tests.support.studio import BANKER_SIX

pytestmark = pytest.mark.both_databases


@pytest.fixture
def crash(studio, alice, clock, monkeypatch):
    """Alice has bet, and a change of dealer keeps crashing its handler until `crash.clear()`."""
    crashing, apply = {"dealer.change"}, lifecycle.apply

    def faulty(locked, event):
        if event.type in crashing:
            raise KeyError("".join(["Q", "S"]))
        return apply(locked, event)

    monkeypatch.setattr(lifecycle, "apply", faulty)
    studio.open()
    alice.bet(banker=1000)
    studio.workers_up = False
    studio.send("weather.report")
    studio.send("dealer.change", {"dealer": {"id": "7", "name": "Mei"}})
    pipeline.drain(studio.source_table.pk, clock)
    return crashing


def stream(studio):
    return Stream.objects.get(pk=studio.source_table.pk)


def test_the_events_before_a_parked_one_apply_and_its_table_takes_no_bets(crash, studio, alice):
    assert stream(studio).parked_at
    assert stream(studio).applied == studio.seq - 1
    assert studio.incidents == ["EVENT_PARKED"]
    assert public_state.last_shown(studio.table).status == "maintenance"
    assert alice.refusal(banker=1000)


def test_the_words_of_the_error_stay_out_of_the_incident_and_the_log(crash, caplog):
    said = [Incident.objects.get().message, *(record.getMessage() for record in caplog.get_records("setup"))]
    assert sum("KeyError" in words for words in said) == 2
    assert not any("QS" in words for words in said)


def test_other_tables_go_on(crash, studio, alice, make_studio):
    other = make_studio(table="B002", beside=studio)
    other.open()
    assert alice.refusal(other.round, banker=1000) is None


def test_a_retry_works_off_all_that_waited(crash, studio, alice, clock):
    assert studio.result(BANKER_SIX)["status"] == "accepted"
    crash.clear()
    studio.work()
    assert alice.net == -1000

    crashing_events.retry(studio.source_table.pk, act=studio.act())
    studio.work()
    assert alice.net == 950
    assert public_state.last_shown(studio.table).status == "open"


def test_an_event_that_still_crashes_is_parked_again(crash, studio, clock):
    crashing_events.retry(studio.source_table.pk, act=studio.act())
    pipeline.drain(studio.source_table.pk, clock)
    assert stream(studio).parked_at
    assert Incident.objects.get().count == 2


def test_retrying_a_stream_that_is_not_parked_logs_nothing(studio):
    crashing_events.retry(studio.source_table.pk, act=studio.act())
    assert not StaffAction.objects.filter(action="retry parked event").exists()

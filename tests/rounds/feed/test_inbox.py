"""Acks and the chain: no acked event is lost, and none counts twice."""

import json

import pytest

from rounds.feed import inbox
from rounds.models import Event, Stream
from tables.models import Incident
from tests.support.studio import BANKER_SIX, result_of

pytestmark = pytest.mark.both_databases

DEALER = {"dealer": {"id": "7", "name": "Ana"}}


def brief(ack):
    return ack["status"], ack.get("error", {}).get("code"), ack["lastSeq"]


def test_an_event_is_stored_as_it_came_by_the_time_of_its_ack(studio):
    studio.workers_up = False
    event = studio.event("dealer.change", DEALER, floor="east")
    assert studio.post(event) == [{"table": "B001", "seq": 2, "status": "accepted", "lastSeq": 2}]
    assert json.loads(bytes(Event.objects.get(seq=2).body)) == event


def test_seq_may_skip_numbers(studio):
    assert brief(studio.send("dealer.change", DEALER, seq=90)) == ("accepted", None, 90)


def test_a_stream_that_we_have_never_seen_may_begin_anywhere_and_is_discovered(studio):
    assert brief(studio.send("dealer.change", DEALER, table="B002", seq=1532, prev=1531)) == (
        "accepted",
        None,
        1532,
    )
    assert studio.source.source_tables.get(name="B002").game == "baccarat"


def test_an_unknown_type_is_ignored_and_moves_the_chain(studio):
    assert brief(studio.send("table.lighting")) == ("ignored", None, 2)
    assert (brief(studio.send("dealer.change", DEALER)), studio.incidents) == (("accepted", None, 3), [])


@pytest.mark.parametrize(
    ("change", "code"), [({"ts": "noon"}, "INVALID_EVENT"), ({"v": 2}, "UNSUPPORTED_VERSION")]
)
def test_a_bad_event_in_its_place_moves_the_chain_so_that_it_wedges_nothing(studio, change, code):
    bad = studio.event("dealer.change", DEALER, **change)
    assert [brief(ack) for ack in studio.post(bad, bad)] == [("rejected", code, 2), ("duplicate", code, 2)]
    assert (brief(studio.send("dealer.change", DEALER)), studio.incidents) == (("accepted", None, 3), [code])


@pytest.mark.parametrize("change", [{"seq": "2"}, {"prev": 2}, {"seq": 9, "prev": 8, "ts": "noon"}])
def test_a_bad_event_with_no_place_in_the_chain_is_not_stored(studio, change):
    assert brief(studio.send("dealer.change", DEALER, **change)) == ("rejected", "INVALID_EVENT", 1)
    assert Event.objects.count() == 1


@pytest.mark.parametrize("value", [7, None, [], {}, {"table": "no such name"}])
def test_what_is_no_event_at_all_still_gets_its_ack(studio, value):
    [ack] = studio.post(value)
    assert (ack["table"], ack["seq"], brief(ack)) == (None, None, ("rejected", "INVALID_EVENT", 0))


def test_repeats_of_one_fault_are_counted_on_one_incident(studio):
    for _ in range(3):
        studio.send("dealer.change")
    assert (Incident.objects.get().count, Incident.objects.get().source_table) == (3, studio.source_table)


def test_a_duplicate_repeats_the_first_acks_error_and_does_nothing(studio):
    studio.open()
    wrong = studio.event(
        "round.result", {"rev": 1, "complete": True, "result": result_of(BANKER_SIX, winner="P")}
    )
    [first], pushed = studio.post(wrong), len(studio.pushed)
    [again] = studio.post(dict(reversed(wrong.items())))
    assert brief(first) == ("accepted", "RESULT_INCONSISTENT", 3)
    assert (again, len(studio.pushed)) == (first | {"status": "duplicate"}, pushed)


@pytest.mark.parametrize("change", [{"floor": True}, {"seq": 3, "prev": 2}])
def test_an_old_seq_that_is_no_duplicate_is_a_conflict(studio, change):
    studio.post(event := studio.event("dealer.change", DEALER, seq=5, floor=1))
    assert brief(*studio.post(event | change)) == ("rejected", "SEQUENCE_CONFLICT", 5)
    assert (Event.objects.count(), studio.incidents) == (2, ["SEQUENCE_CONFLICT"])


def test_after_a_gap_the_source_resends_from_last_seq(studio):
    lost, early = studio.event("shoe.start"), studio.event("dealer.change", DEALER)
    assert brief(*studio.post(early)) == ("rejected", "SEQUENCE_GAP", 1)
    assert [brief(ack) for ack in studio.post(lost, early)] == [("accepted", None, 2), ("accepted", None, 3)]
    assert studio.incidents == []


def stuck(studio):
    state = studio.source_table.inbox
    return state.stuck_since and (state.stuck_code, state.stuck_since)


def test_a_stream_is_stuck_from_its_first_gap_until_the_chain_advances(studio, clock):
    lost, began = studio.event("shoe.start"), clock()
    studio.send("dealer.change", DEALER)
    clock.advance(5)
    studio.send("dealer.change", DEALER)
    assert stuck(studio) == ("SEQUENCE_GAP", began)
    studio.post(lost)
    assert not stuck(studio)


def test_a_stream_is_stuck_from_its_second_conflict_until_it_is_restarted(studio, clock):
    studio.new_shoe()
    studio.seq = 0
    studio.send("dealer.change", DEALER)
    assert not stuck(studio)
    studio.send("dealer.change", DEALER)
    assert stuck(studio) == ("SEQUENCE_CONFLICT", clock())
    inbox.restart(studio.source_table.pk, act=studio.act())
    assert not stuck(studio)


def test_a_snapshot_is_accepted_across_a_gap(studio):
    assert brief(studio.snapshot(lost=10)) == ("accepted", None, 12)
    assert brief(studio.open()) == ("accepted", None, 13)


def test_a_bad_event_fails_no_neighbour_and_acks_keep_their_order(make_studio, studio):
    other = make_studio(table="B002", beside=studio)
    acks = studio.post(studio.event("shoe.start", seq=9, prev=8), "junk", other.event("shoe.start"))
    assert [(ack["table"], ack["status"]) for ack in acks] == [
        ("B001", "rejected"),
        (None, "rejected"),
        ("B002", "accepted"),
    ]


def test_two_sources_may_name_a_table_alike(make_studio, studio):
    other = make_studio(bind=False)
    studio.new_shoe()
    assert (brief(other.send("shoe.start")), Stream.objects.count()) == (("accepted", None, 2), 2)


def test_a_restarted_stream_counts_from_one_again_and_keeps_its_events(studio):
    studio.new_shoe()
    inbox.restart(studio.source_table.pk, act=studio.act())
    studio.seq = 0
    assert (brief(studio.open()), Event.objects.count()) == (("accepted", None, 1), 3)

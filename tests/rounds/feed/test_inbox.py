"""Acks and the chain: no acked event is lost, and none counts twice."""

import json
from itertools import islice
from random import Random

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rounds.feed import inbox
from rounds.games import GAMES
from rounds.games.base import Rules
from rounds.models import Event, Stream
from tables.models import Incident
from tests.support.events import DEALS, every_event, example
from tests.support.mutation import mutations
from tests.support.studio import BANKER_SIX, Bettor, result_of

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


@pytest.mark.parametrize("game", GAMES)
@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_no_run_of_mangled_events_crashes_a_worker_or_wedges_a_stream(make_studio, clock, game, data):
    studio = make_studio(game=game, table=f"T{Stream.objects.count()}", trust="trusted")
    alice = Bettor(studio, studio.name)
    spot = next(iter(GAMES[game].spots))
    studio.open()
    alice.bet(**{spot: 100})
    here = {"table": studio.name, "ts": clock.stamp(), "round": 1, "roundKey": studio.key}
    for event in data.draw(st.lists(st.sampled_from(every_event([game])), min_size=4, max_size=8)):
        event = event | here | {"seq": studio.seq + 1, "prev": studio.seq}
        studio.post(data.draw(st.just(event) | mutations(event)))
        studio.seq = studio.source_table.inbox.last_seq
        if studio.seq == 2**63 - 1:
            return

    studio.new_shoe("afterwards")
    studio.send("table.status", {"status": "open"})
    studio.open()
    alice.bet(**{spot: 100})
    studio.result(DEALS[game])
    assert alice.bets[-1].status in ("won", "lost")


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_valid_events_under_muddled_labels_crashes_a_worker(make_studio, clock, seed):
    rng, game = Random(seed), list(GAMES)[seed % len(GAMES)]
    studio = make_studio(game=game, trust=rng.choice(["manual", "guarded", "trusted"]))
    alice = Bettor(studio, "alice")
    results = [deal.result for deal in islice(GAMES[game].deal_shoe(rng, Rules()), 3)]
    for step in range(150):
        event = rng.choice(every_event([game]) + [example("round.open", game)] * 2 + every_event()[:1])
        shoe, number = f"S{step // 40 + (rng.random() < 0.05)}", step % 40 // 5 + rng.choice([1, 1, 1, 2])
        labels = {"shoe": shoe, "round": number, "roundKey": rng.choice([f"{shoe}-{number}"] * 9 + ["other"])}
        result = msgspec.to_builtins(rng.choice(results))
        data = event["data"] | {"closesAt": clock.stamp(20), "result": result}
        if event["type"] == "table.snapshot":
            data |= {name: value for name, value in labels.items() if rng.random() < 0.8}
            data |= {"history": [{"round": rng.randint(1, 9), "result": result}], "gap": rng.random() < 0.5}
        studio.workers_up = rng.random() < 0.7
        assert studio.send(event["type"], data, game=event["game"], **labels)["status"] == "accepted"
        if betting := studio.source_table.rounds.filter(status="betting").first():
            alice.refusal(betting, **{next(iter(GAMES[game].spots)): 100})
        clock.advance(rng.choice([0, 2]))
    studio.workers_up = True
    studio.wait(60)  # for the last round to close
    studio.wait(600)  # and for its result to be overdue
    assert studio.source_table.stream.applied == studio.seq
    assert all(bet.round.disputed for bet in alice.bets if bet.status == "open")

"""No event, however mangled or muddled, crashes a worker."""

from itertools import islice
from random import Random

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rounds.games import GAMES
from rounds.games.base import Rules
from rounds.models import Stream
from tests.support.events import DEALS, every_event, example
from tests.support.mutation import mutations
from tests.support.studio import Bettor


@pytest.mark.parametrize(
    "game", [pytest.param(game, marks=[pytest.mark.both_databases] * (game == "baccarat")) for game in GAMES]
)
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
    events = every_event([game]) + [example("round.open", game)] * 2 + every_event()[:1]
    for step in range(150):
        event = rng.choice(events)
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

"""What a subscriber is told, against what it would read."""

import msgspec
import pytest

from cutcard.live import hub
from cutcard.simulator.faults import Fault
from cutcard.simulator.script import Script
from cutcard.simulator.stream import Ack, Stream
from rounds.games import GAMES
from settlement import table_access
from tests.support.studio import Bettor


@pytest.mark.parametrize("game", GAMES)
def test_state_plus_messages_is_a_fresh_state_after_every_event_of_a_faulty_studio(make_studio, clock, game):
    studio = make_studio(game=game, trust="guarded")
    alice = Bettor(studio, "alice")
    script = Script(GAMES[game], studio.name, seed=1, rounds=len(Fault), forced=dict(enumerate(Fault, 1)))
    stream = Stream(table=studio.name, game=game, last_seq=studio.seq)
    copy, heard, types = alice.api.read("tables/B001"), len(studio.pushed), set()
    access = table_access.of_players([alice.player.pk])[alice.player.pk]

    for step in script.steps():
        clock.advance(step.wait)
        stream.add(step, clock())
        while events := stream.outgoing():
            stream.acknowledge(msgspec.convert(studio.post(*events), list[Ack]))
        if step.type == "round.open":
            alice.refusal(studio.source_table.rounds.latest("pk"), **{copy["spots"][0]["spot"]: 100})

        for published in studio.pushed[heard:]:
            header = msgspec.convert(published, hub.MessageHeader)
            message = msgspec.json.decode(hub.text_of(header, msgspec.json.encode(published))(access))
            assert message["version"] == copy["version"] + 1
            copy |= message["data"]
            heard += 1
            types.add(message["type"])
        fresh = alice.api.read("tables/B001")
        assert {name: copy[name] for name in fresh} | {"server_time": None} == fresh | {"server_time": None}

    assert types >= {"table.status", "round.held", "round.result", "round.correct", "round.cancel"}

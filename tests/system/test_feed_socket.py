"""The feed's socket, on a real server."""

import json
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from common.times import iso_time
from cutcard.web.feed_socket import MAX_SOCKETS
from tests.support.casino import Casino, Socket
from tests.support.events import example
from tests.support.servers import wait_for
from tests.support.studio import PLAYER_NINE, result_of


def dial(installation, token):
    url = f"{installation.web.ws_url}/ingest/v1/stream"
    return connect(url, additional_headers={"Authorization": f"Bearer {token}"}, proxy=None, max_queue=None)


def refusal(installation, token):
    with pytest.raises(InvalidStatus) as refused:
        dial(installation, token)
    return refused.value.response.status_code, json.loads(refused.value.response.body)["code"]


def event(type, seq):
    return example(type, "baccarat") | {"seq": seq, "prev": seq - 1}


def test_a_studio_streams_and_hears_acks_and_notices_until_its_token_ends(running):
    token = running.cutcard("addsource", "Studio")
    assert refusal(running, "wrong") == (401, "UNAUTHENTICATED")

    with dial(running, token) as connection:
        socket = Socket(connection)
        assert socket.next() == {"type": "streams", "streams": []}
        ack = socket.ask(**event("round.result", 1))
        assert ack == {"type": "ack", "table": "T1", "seq": 1, "status": "accepted", "lastSeq": 1}
        conflict = event("round.result", 2)
        conflict["data"]["result"] = result_of(PLAYER_NINE)
        assert socket.ask(**conflict)["status"] == "accepted"
        assert socket.next().items() >= {"type": "notice", "seq": 2, "code": "REVISION_CONFLICT"}.items()
        assert socket.ask(type="heartbeat", ts=conflict["ts"]).keys() == {"type", "ts", "skewMs"}

        for seq in range(3, 1203):
            connection.send(json.dumps(event("dealer.change", seq)), text=seq % 2 == 0)
        assert [socket.next()["lastSeq"] for _ in range(1200)] == list(range(3, 1203))

        with pytest.raises(ConnectionClosedError):
            socket.ask(pad="x" * 1024 * 1024)

    with ExitStack() as stack:
        sockets = [Socket(stack.enter_context(dial(running, token))) for _ in range(MAX_SOCKETS)]
        assert refusal(running, token) == (429, "TOO_MANY_SOCKETS")
        assert sockets[0].next()["streams"][0]["lastSeq"] == 1202
        running.python("from tables.models import SourceToken; SourceToken.objects.all().delete()")
        assert sockets[0].last_words() == "UNAUTHENTICATED"
    assert "Traceback" not in running.web.log


@pytest.mark.parametrize("fault", ["stop", "freeze"])
def test_nothing_is_acked_while_the_database_is_away(killable_deployment, fault):
    deployment = killable_deployment
    token = deployment.cutcard("addsource", "Studio")
    with dial(deployment, token) as connection:
        getattr(deployment.postgres, fault)()
        assert Socket(connection).last_words() == "UNAVAILABLE"
    assert refusal(deployment, token) == (503, "UNAVAILABLE")


@pytest.fixture
def casino(embedded):
    with Casino(embedded) as casino:
        yield casino


def test_what_is_too_large_to_read_stops_betting(casino):
    def over_the_socket(body):
        with dial(casino.installation, casino.source_token) as connection:
            socket = Socket(connection)
            socket.next()
            with pytest.raises(ConnectionClosedError):
                socket.ask(**body)

    def behind_messages_that_can_get_no_answer(body):
        with dial(casino.installation, casino.source_token) as connection:
            for message in [*[{"type": "heartbeat", "ts": iso_time(datetime.now(UTC))}] * 50, body]:
                connection.send(json.dumps(message))
            with pytest.raises(ConnectionClosedError):
                list(connection)

    def over_http(body):
        headers = {"Authorization": f"Bearer {casino.source_token}"}
        assert casino.http.post("/ingest/v1/events", json=body, headers=headers).status_code == 413

    def cutoff():
        return casino.read("tables/B1")["round"]["closes_at"]

    for send in (over_the_socket, over_http, behind_messages_that_can_get_no_answer):
        casino.open()
        announced = cutoff()
        send(event("card", 9) | {"photo": "x" * 1024 * 1024})
        wait_for(lambda announced=announced: cutoff() < announced)

from threading import Event as Flag

import httpx

from common import outbound
from cutcard.simulator.camera import Camera, send_rounds
from cutcard.simulator.feed_client import FeedClient
from rounds.models import BlackjackRound
from settlement.models import Dispute


def test_a_camera_retries_until_each_round_is_stored_and_a_seed_can_be_played_again(camera, monkeypatch):
    # The server is Django's test client, which needs this thread's transaction.
    monkeypatch.setattr(outbound, "call", lambda exchange, within_s: exchange(outbound.Sockets()))
    outages = iter([False, True, True])

    def server(request):
        if next(outages, False):
            return httpx.Response(503)
        answer = camera.http.generic(request.method, request.url.path, request.content, "application/json")
        return httpx.Response(answer.status_code, content=answer.content)

    statuses, troubles = [], []
    feed = FeedClient(
        "http://cutcard",
        "token",
        on_trouble=troubles.append,
        transport=httpx.MockTransport(server),
        retry_seconds=0,
    )
    for _ in range(2):
        table = Camera("BJ1", seed=1, rounds=4, pace=0, head_start=(None, "overpay"))
        send_rounds(feed, [table], Flag(), lambda ack: statuses.append(ack.status))
    camera.bind()
    assert (statuses, BlackjackRound.objects.count()) == (["accepted"] * 8, 8)
    assert [dispute.code for dispute in Dispute.objects.all()] == ["OVERPAID"] * 2
    assert troubles[1:] == ["The server is back."]

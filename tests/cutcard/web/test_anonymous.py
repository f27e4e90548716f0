"""The limit on requests that have no valid token."""

import httpx
import pytest
from asgiref.sync import async_to_sync

from common import throttling
from cutcard.web import pools
from cutcard.web.application import Application
from tests.support.api import in_thread


@pytest.fixture
def status(settings, monkeypatch):
    """Send a request from an address, which may send five without a valid token."""
    settings.RATE_LIMITS = settings.RATE_LIMITS | {"anonymous": 1}
    monkeypatch.setattr(throttling, "_addresses", throttling.Buckets(10))
    monkeypatch.setattr(throttling, "time", type("Stopped", (), {"monotonic": lambda: 0}))
    monkeypatch.setattr(pools.ApiPool, "run", lambda pool, work: in_thread(work))
    monkeypatch.setattr("django.db.backends.base.base.BaseDatabaseWrapper.close", lambda connection: None)
    application = Application()

    @async_to_sync
    async def send(route, token="", method="GET", address="203.0.113.7"):
        headers = {"authorization": f"Bearer {token}", "access-control-request-method": "GET"}
        transport = httpx.ASGITransport(application, client=(address, 1))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return (await client.request(method, route, headers=headers)).status_code

    return send


def test_an_address_is_limited_but_not_its_valid_tokens_its_probes_or_another_address(status, alice, bob):
    assert [status("/api/v1/me", alice.token) for _ in range(6)] == [200] * 6
    strangers = [
        ("/api/v1/me",),
        ("/api/v1/me", "wrong"),
        ("/api/v1/bets", "wrong", "POST"),
        ("/ingest/v1/streams", "wrong"),
        ("/api/v1/nothing", "wrong"),
    ]
    assert [status(*each) for each in strangers] == [401, 401, 401, 401, 404]
    assert [status(*each) for each in strangers] == [429] * 5

    assert [status("/api/v1/me", token) for token in (alice.token, bob.token)] == [200, 200]
    assert (status("/api/v1/me", method="OPTIONS"), status("/healthz")) == (200, 200)
    assert status("/readyz") != 429
    assert status("/api/v1/me", address="203.0.113.8") == 401

    assert status("/api/v1/me/token", bob.token, "DELETE") == 204
    assert status("/api/v1/me", bob.token) == 429


def test_one_ipv6_network_is_one_caller():
    same, other = (
        ["2001:db8:0:1::1", "2001:db8:0:1:ffff::2"],
        ["2001:db8:0:2::1", "::ffff:203.0.113.7", "203.0.113.8"],
    )

    assert len(set(map(throttling.network_of, same))) == 1
    assert len(set(map(throttling.network_of, same + other))) == 4
    assert throttling.network_of("::ffff:203.0.113.7") == throttling.network_of("203.0.113.7")

import asyncio
import threading
from contextlib import asynccontextmanager
from unittest.mock import AsyncMock, Mock

import httpx
import pytest
from django.core import signals
from django.db import OperationalError
from django.http import HttpResponse
from django.urls import path

from common.outages import LockTimedOut
from cutcard import urls
from cutcard.web import database_probe, pools
from cutcard.web.application import Application

MIB = 1024 * 1024
page_may_finish = threading.Event()


def echo(request):
    return HttpResponse(request.read(int(request.META.get("CONTENT_LENGTH", 0))))


def slow_page(request):
    page_may_finish.wait()
    return HttpResponse()


def outage(request):
    raise OperationalError


def locked(request):
    raise LockTimedOut


urlpatterns = [
    path("api/locked", locked),
    path("locked", locked),
    path("api/echo", echo),
    path("api/crash", lambda request: 1 / 0),
    path("api/outage", outage),
    path("outage", outage),
    path("slow", slow_page),
    path("api/slow", slow_page),
    path("ingest/echo", echo),
    *urls.urlpatterns,
]
handler500 = urls.handler500


@pytest.fixture
async def http(settings):
    settings.ROOT_URLCONF = __name__
    page_may_finish.clear()
    transport = httpx.ASGITransport(Application())
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        yield client


async def chunks(*parts):
    for part in parts:
        yield part


def problem(response):
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json().keys() == {"type", "title", "status", "code", "detail"}
    return response.status_code, response.json()["code"]


async def test_a_chunked_body_arrives_whole(http):
    assert (await http.post("/api/echo", content=chunks(b"a", b"b"))).text == "ab"


async def test_a_body_may_be_one_mebibyte_and_no_more(http):
    assert len((await http.post("/api/echo", content=b"x" * MIB)).content) == MIB
    assert problem(await http.post("/api/echo", content=b"x" * (MIB + 1))) == (413, "TOO_LARGE")
    assert problem(await http.post("/api/echo", content=chunks(b"x" * MIB, b"x"))) == (413, "TOO_LARGE")


@pytest.mark.parametrize("route", ["/api/v1/nothing", "/api/echo/", "/ingest/v9"])
async def test_an_unknown_route_is_a_problem_and_never_a_redirect(http, route):
    assert problem(await http.post(route)) == (404, "NOT_FOUND")


async def test_a_crash_is_a_problem(http):
    assert problem(await http.get("/api/crash")) == (500, "INTERNAL_ERROR")


async def test_an_unknown_host_is_told_the_setting_but_may_probe(http):
    assert "ALLOWED_HOSTS" in (await http.get("/api/echo", headers={"host": "other.test"})).text
    assert (await http.get("/healthz", headers={"host": "other.test"})).status_code == 200


async def test_a_browser_may_send_an_idempotency_key_from_another_origin(http):
    asking = {"origin": "https://casino.test", "access-control-request-method": "POST"}
    response = await http.options("/api/echo", headers=asking)
    assert response.headers["access-control-allow-origin"] == "*"
    assert "idempotency-key" in response.headers["access-control-allow-headers"]


CASINO = {"origin": "https://casino.test"}


def readable(response):
    assert response.headers["access-control-allow-origin"] == "*"
    assert response.headers["access-control-expose-headers"] == "retry-after"
    return problem(response)[0]


async def test_a_browser_can_read_every_error(http, monkeypatch):
    async def never():
        yield await asyncio.Future()

    assert readable(await http.post("/api/echo", content=b"x" * (MIB + 1), headers=CASINO)) == 413
    assert readable(await http.get("/api/echo", headers=CASINO | {"host": "other.test"})) == 400
    assert readable(await http.post("/api/echo", headers=CASINO | {"content-type": "a/b; x*=no''%41"})) == 400
    assert readable(await http.get("/api/nothing", headers=CASINO)) == 404
    assert readable(await http.get("/api/crash", headers=CASINO)) == 500
    assert readable(await http.get("/api/outage", headers=CASINO)) == 503
    monkeypatch.setattr(pools, "UPLOAD_S", 0)
    assert readable(await http.post("/api/echo", content=never(), headers=CASINO)) == 408


async def test_a_crash_before_the_middleware_is_a_readable_problem(http, monkeypatch):
    monkeypatch.setattr(signals.request_started, "send", Mock(side_effect=ZeroDivisionError))
    assert readable(await http.get("/api/echo", headers=CASINO)) == 500


async def test_only_the_api_is_open_to_other_origins(http):
    for route in ("/ingest/echo", "/admin/login/"):
        response = await http.post(route, content=b"x" * (MIB + 1), headers=CASINO)
        assert (response.status_code, "access-control-allow-origin" in response.headers) == (413, False)


async def test_a_browser_can_ask_and_read_the_503_while_every_thread_waits_for_the_database(
    http, monkeypatch
):
    monkeypatch.setattr(database_probe, "PROBE_AFTER_S", 0)
    monkeypatch.setattr(database_probe, "database_answers", AsyncMock(return_value=False))
    monkeypatch.setattr(pools.ApiHandler, "handle", lambda *_: page_may_finish.wait())
    try:
        preflight = await http.options(
            "/api/echo", headers=CASINO | {"access-control-request-method": "POST"}
        )
        assert readable(await http.post("/api/echo", headers=CASINO)) == 503
    finally:
        page_may_finish.set()
    assert preflight.status_code == 200
    assert "idempotency-key" in preflight.headers["access-control-allow-headers"]


async def test_a_person_who_meets_an_outage_gets_a_page(http):
    response = await http.get("/outage", headers={"accept": "text/html"})
    assert (response.status_code, response.headers["content-type"]) == (503, "text/html; charset=utf-8")
    assert "The database is unavailable" in response.text


@asynccontextmanager
async def while_stuck(*requests):
    """Run the block while these requests wait, and check that they all succeed afterwards."""
    stuck = asyncio.gather(*requests)
    try:
        await asyncio.sleep(0)
        yield
    finally:
        page_may_finish.set()
    assert {response.status_code for response in await stuck} == {200}


async def test_slow_uploads_and_slow_pages_leave_the_api_free(http):
    async def stalled():
        yield b"x"
        await asyncio.to_thread(page_may_finish.wait)

    uploads = [http.post("/api/echo", content=stalled()) for _ in range(20)]
    async with while_stuck(*uploads, *(http.get("/slow") for _ in range(20))):
        assert (await http.post("/api/echo", content=b"bet")).text == "bet"


async def test_blocked_bets_leave_the_feed_free(http):
    async with while_stuck(*(http.get("/api/slow") for _ in range(20))):
        assert (await http.post("/ingest/echo", content=b"card")).text == "card"


async def test_a_full_queue_answers_busy_and_the_other_pools_go_on(http, settings):
    settings.REQUEST_QUEUE = 3
    async with while_stuck(*(http.get(route) for route in ("/api/slow", "/slow") * 3)):
        turned_away = await http.get("/api/echo", headers=CASINO)
        page = await http.get("/slow", headers={"accept": "text/html"})
        assert (await http.post("/ingest/echo", content=b"card")).text == "card"
    assert (readable(turned_away), turned_away.headers["retry-after"]) == (503, "1")
    assert problem(turned_away) == (503, "BUSY")
    assert (page.status_code, "Cutcard is busy" in page.text) == (503, True)
    assert "database" not in turned_away.text + page.text
    assert (await http.post("/api/echo", content=b"bet")).text == "bet"


async def test_one_callers_stuck_writes_leave_threads_for_the_rest(http):
    async with while_stuck(*(http.post("/api/slow") for _ in range(20))):
        assert (await http.post("/api/echo", content=b"bet")).text == "bet"


async def test_many_callers_stuck_writes_leave_threads_for_reads(http):
    callers = ({"authorization": f"Bearer {n}"} for n in range(20))
    async with while_stuck(*(http.post("/api/slow", headers=each) for each in callers)):
        assert (await http.get("/api/echo")).status_code == 200


async def test_a_lock_that_times_out_does_not_blame_the_database(http):
    assert problem(await http.get("/api/locked")) == (503, "BUSY")
    assert "Cutcard is busy" in (await http.get("/locked", headers={"accept": "text/html"})).text


@pytest.mark.django_db
@pytest.mark.parametrize(("host", "secure"), [("localhost:8000", False), ("testserver", True)])
def test_cookies_are_secure_everywhere_but_on_localhost(client, host, secure):
    assert client.get("/admin/login/", headers={"host": host}).cookies["csrftoken"]["secure"] == secure

import asyncio
import threading

import httpx
import pytest
from django.http import HttpResponse
from django.urls import path

from cutcard import urls
from cutcard.web.application import Application

MIB = 1024 * 1024
page_may_finish = threading.Event()


def echo(request):
    return HttpResponse(request.read(int(request.META.get("CONTENT_LENGTH", 0))))


def slow_page(request):
    page_may_finish.wait()
    return HttpResponse()


urlpatterns = [
    path("api/echo", echo),
    path("api/crash", lambda request: 1 / 0),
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


async def test_slow_uploads_and_slow_pages_leave_the_api_free(http):
    async def stalled():
        yield b"x"
        await asyncio.to_thread(page_may_finish.wait)

    slow = [http.post("/api/echo", content=stalled()) for _ in range(20)]
    slow = asyncio.gather(*slow, *(http.get("/slow") for _ in range(20)))
    try:
        await asyncio.sleep(0)
        assert (await http.post("/api/echo", content=b"bet")).text == "bet"
    finally:
        page_may_finish.set()
    assert {response.status_code for response in await slow} == {200}


async def test_blocked_bets_leave_the_feed_free(http):
    slow = asyncio.gather(*(http.get("/api/slow") for _ in range(20)))
    try:
        await asyncio.sleep(0)
        assert (await http.post("/ingest/echo", content=b"card")).text == "card"
    finally:
        page_may_finish.set()
    assert {response.status_code for response in await slow} == {200}


@pytest.mark.django_db
@pytest.mark.parametrize(("host", "secure"), [("localhost:8000", False), ("testserver", True)])
def test_cookies_are_secure_everywhere_but_on_localhost(client, host, secure):
    assert client.get("/admin/login/", headers={"host": host}).cookies["csrftoken"]["secure"] == secure

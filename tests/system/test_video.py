"""Video on the table page: a real browser, a real MediaMTX, and ffmpeg."""

import base64
import re

import pytest
from playwright.sync_api import expect

from tests.support import migrated
from tests.support.casino import Casino
from tests.support.installations import Embedded
from tests.support.servers import wait_for
from tests.support.video import frames_advance, streaming

pytestmark = pytest.mark.xdist_group("video")  # in one process, so that the servers start once

PHONE = {"width": 390, "height": 844}
PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
PHOTOS = "https://127.0.0.1:9443"  # the browser's own router answers for it
NEARLY_TEN_MINUTES_PASS = """() => {
  const now = performance.now.bind(performance);
  performance.now = () => now() + 581_000;
}"""
MAKE_PRIVATE = """
from django.core.management import call_command
from tables.models import Table
Table.objects.update(private=True)
call_command("setoperator", "Casino", "--set", "tables=B1")
"""


@pytest.fixture(scope="module")
def house():
    embedded = Embedded()
    migrated.copy_sqlite(embedded.home)
    with embedded, Casino(embedded) as casino, streaming(casino) as casino.media:
        yield casino


@pytest.fixture
def page(house, new_page):
    page = new_page(house.installation.web.url, viewport=PHONE, reduced_motion="reduce")
    yield page
    # The browser logs each request that a media server refuses or misses.
    new_page.errors[:] = [
        text for text in new_page.errors if not re.search("status of 40[14]|ERR_CONNECTION", text)
    ]


def announce(house, *video):
    house.announce(video=video)
    wait_for(lambda: house.read("tables/B1")["video"] == [{"quality": None} | each for each in video])


def test_whep_needs_its_own_token_comes_back_after_a_drop_and_ends_on_leaving(house, page):
    media = house.media
    elsewhere = media.whep | {"url": media.whep["url"].replace("B1", "B2")}
    announce(house, elsewhere)
    wrong = house.call(house.token, "POST", "tables/B1/video-tokens", {"url": elsewhere["url"]})
    page.route("**/video-tokens", lambda route: route.fulfill(json=wrong))
    sd = media.whep | {"url": media.whep["url"] + "?sd", "quality": "sd"}
    announce(house, media.hls, media.whep | {"quality": "hd"}, sd)

    with page.expect_response(
        lambda response: "/B1/" in response.url and "/api/" not in response.url
    ) as first:
        page.goto(f"/play/#token={house.token}&table=B1")
    assert (first.value.url, first.value.status) == (media.whep["url"], 401)
    assert first.value.request.headers["referer"] == f"{house.installation.web.url}/"
    expect(page.get_by_text("No picture")).to_be_visible()
    assert page.locator("video").evaluate("video => video.videoWidth") == 0

    page.unroute("**/video-tokens")
    announce(house, media.whep | {"quality": "hd"}, sd)
    frames_advance(page)
    assert page.locator("video").evaluate("video => video.muted")
    page.get_by_role("button", name="Turn sound on").click()
    with page.expect_response(lambda response: (response.url, response.status) == (sd["url"], 201)):
        page.get_by_label("Video quality").select_option(label="SD")
    frames_advance(page)
    assert page.locator("video").evaluate("video => !video.muted && !video.paused")

    media.kill()
    expect(page.get_by_text("No picture")).to_be_visible()
    house.open()
    expect(page.get_by_text("Place your bets")).to_be_visible()
    page.locator("button[name=banker]").click()
    page.keyboard.press("c")
    expect(page.get_by_text("Your bet: 10.00")).to_be_visible()
    expect(page.locator(".spots")).to_be_in_viewport(ratio=1)
    media.start()
    frames_advance(page)

    with page.expect_response(lambda response: response.request.method == "DELETE") as hung_up:
        page.get_by_role("link", name="Lobby").click()
    assert hung_up.value.ok


def test_hls_and_a_photo_on_new_origins_wait_for_staged_chips_and_hls_outlives_its_token(house, page):
    house.installation.python(MAKE_PRIVATE)  # so the reload must name the operator, as this link does not
    announce(house)
    house.open()
    asked = []
    page.route(f"{PHOTOS}/ana.gif", lambda route: route.fulfill(body=PIXEL))
    page.route(f"{PHOTOS}/ben.gif", lambda route: route.fulfill(status=404))
    page.on("request", lambda request: asked.append(request))
    page.goto(f"/play/#token={house.token}&table=B1")
    expect(page.get_by_text("Place your bets")).to_be_visible()
    page.locator("button[name=tie]").click()

    dealer = {"id": "1", "name": "Ana", "photoUrl": f"{PHOTOS}/ana.gif"}
    house.announce(video=[house.media.hls], dealer=dealer)
    expect(page.locator(".dealer i")).to_have_text("A")
    page.keyboard.press("c")
    frames_advance(page)
    expect(page.locator(".dealer img")).to_have_count(1)
    expect(page.get_by_text("Your bet: 10.00")).to_be_visible()
    assert {request.headers["referer"] for request in asked if "m3u8" in request.url} == {
        f"{house.installation.web.url}/"
    }

    with page.expect_response(f"{PHOTOS}/ben.gif"):
        house.send("dealer.change", {"dealer": {"id": "2", "name": "Ben", "photoUrl": f"{PHOTOS}/ben.gif"}})
    expect(page.locator(".dealer i")).to_have_text("B")

    with page.expect_request("**/video-tokens"):
        page.evaluate(NEARLY_TEN_MINUTES_PASS)
    frames_advance(page)

"""The table page in an operator's own site: another origin, a phone, Chinese, and no storage."""

import re
import sqlite3
import threading
from contextlib import closing, contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from settlement.wallets import reference
from tests.support import manual, migrated
from tests.support.casino import Casino
from tests.support.installations import Embedded
from tests.support.servers import wait_for
from tests.support.studio import BANKER_SIX
from tests.support.video import frames_advance, streaming

pytestmark = pytest.mark.xdist_group("launch")  # in one process, so that the servers start once

PHONE = {"viewport": {"width": 320, "height": 700}, "has_touch": True, "is_mobile": True}
SET_UP = """
from django.core.management import call_command
call_command("setoperator", "Casino", "--set", "origins=https://casino.example,{transfer}")
call_command("addoperator", "Seamless")
call_command("setoperator", "Seamless", "--set", "origins={seamless}", "--set", "wallet_url={wallet}")
"""
#: As Chromium does in a frame when third-party cookies are blocked. Its headless shell has no such setting.
NO_STORAGE = """
for (const name of ["localStorage", "sessionStorage", "indexedDB", "BroadcastChannel"]) {
  Object.defineProperty(window, name, { get() { throw new DOMException("Denied", "SecurityError"); } });
}
"""
AROUND_THE_FRAME = """<!doctype html><meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,">
<style>body { margin: 0 } iframe { width: 100%; height: 99vh; border: 0 }</style>
<script>const heard = []; addEventListener("message", ({ data }) => heard.push(data));</script>
"""
ELEVEN_MINUTES_PASS = """
UPDATE settlement_playsession
SET started_at = datetime(started_at, '-11 minutes'), checked_at = datetime(checked_at, '-11 minutes')
"""
SANDBOX = re.search(r"`(allow-scripts[^`]*)`", (manual.DOCS / "operators.md").read_text())[1]


class OperatorsPage(BaseHTTPRequestHandler):
    """Frames the URL in its query, with the HTML that the manual gives."""

    def do_GET(self):
        [sample] = manual.blocks("operators.md", "html")
        [url] = parse_qs(urlsplit(self.path).query).get("game", ["about:blank"])
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        frame = sample.replace('"URL"', f'"{escape(url)}" sandbox="{SANDBOX}"')
        self.wfile.write((AROUND_THE_FRAME + frame).encode())

    def log_message(self, *args):
        pass


@contextmanager
def served(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    """Two operators, each with a site and a player, mei, who has 1,000.00. Their table has video."""
    embedded = Embedded()
    migrated.copy_sqlite(embedded.home)
    with embedded, Casino(embedded) as house, streaming(house) as media:
        house.sites = {}
        for kind in ("transfer", "seamless"):
            site = house.enter_context(served(ThreadingHTTPServer(("127.0.0.1", 0), OperatorsPage)))
            house.sites[kind] = f"http://localhost:{site.server_port}"
        server = house.enter_context(served(reference.Server(None, 0)))
        key, secret = embedded.python(SET_UP.format(**house.sites, wallet=server.url)).split()
        house.keys = {"transfer": house.key, "seamless": key}
        server.wallet = house.wallet = reference.Wallet(tmp_path_factory.mktemp("wallet") / "db", secret)
        house.wallet.open_account("mei", "FUN", 100_000)
        house.add_player("mei")
        house.announce(video=[media.whep])
        yield house
        assert embedded.cutcard("audit") == "The audit is clean."


def launch(house, kind, player="mei", **fields):
    body = {"external_id": player, "currency": "FUN"} | fields
    return house.call(house.keys[kind], "POST", "operator/launch", body)


def in_site(house, kind, url):
    return f"{house.sites[kind]}/?{urlencode({'game': url})}"


def button(frame, name):
    return frame.get_by_role("button", name=name)


@pytest.mark.parametrize("kind", ["transfer", "seamless"])
def test_a_player_watches_bets_and_is_paid_inside_the_operators_page(house, new_page, kind):
    site = house.sites[kind]
    launched = launch(
        house, kind, language="zh-CN", return_url=f"{site}/lobby", cashier_url=f"{site}/cashier"
    )
    page = new_page(site, **PHONE, reduced_motion="reduce")
    page.add_init_script(NO_STORAGE)
    page.goto(in_site(house, kind, launched["url"]))
    frame, entries = page.frames[1], page.evaluate("history.length")

    frame.get_by_role("link", name="B1").click()
    frames_advance(frame)
    house.open(seconds=300)
    frame.locator("button[name=banker]").click()
    button(frame, re.compile("^确认")).click()
    expect(frame.locator("#balance")).to_have_text("990.00 FUN")
    house.result(BANKER_SIX)
    expect(frame.locator(".payout")).to_have_text(re.compile(r"赢.*9\.50"))
    expect(frame.locator("#balance")).to_have_text("1,009.50 FUN")
    expect(frame.locator("#net")).to_have_text("+9.50")
    assert frame.evaluate("document.documentElement.scrollWidth") == 320
    assert page.evaluate("heard") == [
        {"type": "cutcard.balance", "balance": balance, "currency": "FUN", "decimals": 2}
        for balance in (100_000, 99_000, 100_950)
    ]
    assert (page.evaluate("history.length"), page.context.cookies()) == (entries, [])

    if kind == "seamless":
        wait_for(lambda: house.wallet.balance(("mei", "FUN")) == 100_950)
        with page.expect_popup() as cashier:
            frame.get_by_role("link", name="收银台").click()
        expect(cashier.value).to_have_url(f"{site}/cashier")
        page.evaluate("() => { game.remove = () => (window.name = 'told of the exit') }")
        frame.get_by_role("link", name="返回").click()
        expect(page).to_have_url(f"{site}/lobby")
        assert page.evaluate("window.name") == "told of the exit"
    else:
        frame.get_by_label("语言").select_option(label="English")  # which reloads the frame
        expect(frame.get_by_text("You win 9.50")).to_be_visible()
        expect(frame.locator("#net")).to_have_text("+9.50")
        assert frame.evaluate("document.documentElement.scrollWidth") == 320
        house.call(launched["token"], "DELETE", "me/token")
        page.wait_for_function("heard.at(-1).type === 'cutcard.token_ended'")
        new_page.errors[:] = [error for error in new_page.errors if "401" not in error]


def test_the_url_is_the_one_that_a_proxy_was_asked_for(house):
    proxied = {"Authorization": f"Bearer {house.key}", "Host": "localhost", "X-Forwarded-Proto": "https"}
    body = {"external_id": "mei", "currency": "FUN"}
    answer = house.http.post("/api/v1/operator/launch", json=body, headers=proxied)
    assert answer.json()["url"].startswith("https://localhost/play/?site=")


def test_no_other_site_can_frame_a_player(house, new_page):
    theirs, own = launch(house, "transfer"), launch(house, "seamless")
    page = new_page(house.sites["seamless"], **PHONE)

    for url in (theirs["url"], re.sub(r"\?[^#]*", "", own["url"])):
        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.goto(in_site(house, "seamless", url))
    new_page.errors[:] = [error for error in new_page.errors if "frame-ancestors" not in error]

    page.goto(in_site(house, "seamless", own["url"].replace(own["token"], theirs["token"])))
    expect(page.frames[1].get_by_text("To play, open this page from the site")).to_be_visible()
    assert page.evaluate("heard") == []


def test_a_reality_check_and_a_break_reach_both_tabs(house, new_page):
    house.add_player("lin")
    url = launch(house, "transfer", "lin", table="B1", reality_check_minutes=10)["url"]
    first = new_page(house.installation.web.url, **PHONE, reduced_motion="reduce")
    first.goto(url)
    house.open(seconds=300)
    first.locator("button[name=banker]").click()

    with closing(sqlite3.connect(Path(house.installation.home, "cutcard.sqlite3"))) as database, database:
        database.execute(ELEVEN_MINUTES_PASS)
    first.keyboard.press("c")
    check = first.get_by_role("alertdialog")
    expect(check).to_contain_text("You have played for 11 minutes.")
    expect(check.get_by_role("heading")).to_be_focused()
    second = first.context.new_page()
    second.goto(url.removesuffix("&table=B1"))
    button(second.get_by_role("alertdialog"), "Keep playing").click()
    expect(check).to_be_hidden()
    button(first, "Confirm 10.00").click()
    expect(second.locator("#balance")).to_have_text("990.00 FUN")

    button(first, "My limits").click()
    button(first, "Start the break").click()
    first.route("**/me/exclusion", lambda route: route.fulfill(status=503, json={}), times=3)
    button(first, "Yes, start it now").click()
    expect(first.get_by_text("The server did not answer")).to_be_in_viewport()
    button(first, "Yes, start it now").click()
    expect(second.get_by_text("You are on a break")).to_be_visible()
    expect(second.get_by_role("link", name="B1")).to_contain_text("You cannot bet now")
    house.result(BANKER_SIX)
    new_page.errors[:] = [error for error in new_page.errors if not re.search("409|503", error)]

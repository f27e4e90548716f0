"""The table page in a real browser, at a real server."""

import re
import threading
import uuid

import pytest
from playwright.sync_api import expect

from settlement.wallets import reference
from tests.support import migrated
from tests.support.casino import Casino
from tests.support.installations import Embedded
from tests.support.servers import wait_for
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE, cards_of

pytestmark = pytest.mark.xdist_group("play_page")  # in one process, so that `house` is built once

VIDEO = "https://video.example.com/D1.flv"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
SEAMLESS = """
from django.core.management import call_command
call_command("addoperator", "Seamless")
call_command("setoperator", "Seamless", "--set", "wallet_url={url}")
"""
GOODWILL = """
from django.contrib.auth.models import User
from django.utils import timezone
from rounds.models import Round
from settlement.disputes import choices, decisions
from tables.staff_log import Act
round_ = Round.objects.get(pk={round_id})
act = Act(by=User.objects.create(username="fay"), now=timezone.now(), reason="The footage.")
decisions.decide(round_.disputes.get(), choice="void", clawback=False, basis=choices.basis(round_), act=act)
"""


@pytest.fixture(scope="module")
def house():
    embedded = Embedded()
    migrated.copy_sqlite(embedded.home)
    with embedded, Casino(embedded, trust="trusted") as casino:
        casino.bind("D1", "dragontiger", video=[{"protocol": "flv", "auth": "none", "url": VIDEO}])
        casino.bind("N1", "niuniu", name="<b>Bull</b>")
        yield casino
        assert embedded.cutcard("audit") == "The audit is clean."


@pytest.fixture
def launch(house, new_page):
    """A page as an operator opens it, for a new player with 1,000.00."""

    def launch(table=None, **options):
        page = new_page(house.installation.web.url, **options)
        page.token = house.add_player(uuid.uuid4().hex)
        page.clock.set_system_time("2001-01-01")
        page.unanswered = set()
        page.on("request", lambda request: page.unanswered.add(request))
        page.on("response", lambda response: page.unanswered.discard(response.request))
        page.goto(f"/play/#token={page.token}" + (f"&table={table}" if table else ""))
        return page

    return launch


def spot(page, name):
    return page.locator(f"button[name={name}]")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def bet(page, name):
    spot(page, name).click()
    button(page, re.compile("^Confirm")).click()
    expect(page.locator(".payout")).to_have_text("Your bet: 10.00")


def test_baccarat_from_the_lobby_to_a_win_and_its_correction(house, launch):
    page = launch()
    house.change_dealer("Ana")
    house.open(lastInShoe=True)
    expect(page.get_by_role("link", name="B1")).to_contain_text("Bets open")
    assert page.token not in page.url
    page.get_by_role("link", name="B1").click()
    expect(page.get_by_text("Last round of the shoe")).to_be_visible()
    expect(page.locator(".dealer")).to_contain_text("Ana")
    assert 0 < int(page.get_by_role("timer").text_content()) <= 60  # though the browser's clock says 2001

    spot(page, "tie").click()
    button(page, "Undo").click()
    bet(page, "banker")
    spot(page, "player").click()  # and never confirmed
    house.play("card", {"pos": "P1", "card": "2C"})
    expect(page.get_by_role("img", name="2 of clubs")).to_be_visible()
    house.result(BANKER_SIX)

    expect(page.get_by_text("Banker wins 6\N{EN DASH}5")).to_be_visible()
    expect(page.get_by_text("You win 9.50")).to_be_visible()
    expect(page.locator("#balance")).to_have_text("1,009.50 FUN")
    expect(page.locator(".bead").last).to_have_text("6")

    house.result(PLAYER_NINE, rev=2)
    expect(page.get_by_text("Result corrected")).to_be_visible()
    expect(page.locator("#balance")).to_have_text("990.00 FUN")
    expect(page.locator(".bead").last).to_have_text("9")
    expect(page.locator(".news")).to_contain_text("was corrected. 19.50 was taken back.")
    button(page, "See History").click()
    expect(page.locator(".line", has_text="Correction")).to_contain_text("19.50")
    page.get_by_text("Contest this round").click()
    page.get_by_label("What went wrong?").fill("<i>I saw a six</i>")
    button(page, "Send").click()
    expect(page.get_by_text("You wrote: <i>I saw a six</i>")).to_be_visible()


def test_dragon_tiger_by_keyboard(house, launch, new_page):
    page = launch("D1")
    house.open("D1")
    expect(page.get_by_text("Place your bets")).to_be_visible()
    expect(page.get_by_role("link", name="Watch video")).to_have_attribute("href", VIDEO)

    for key in ["Tab"] * 4 + ["2", "Enter", "Space", "c"]:  # past Lobby, Pays and Watch video to Dragon
        page.keyboard.press(key)
    expect(spot(page, "dragon")).to_have_accessible_name("Dragon, pays 1 : 1, 10.00 bet")
    house.result("KS 2H", "D1")
    expect(page.get_by_text("You win 10.00")).to_be_visible()

    house.open("D1")
    expect(button(page, "Repeat")).to_be_enabled()
    page.keyboard.type("rc")
    expect(page.get_by_text("Your bet: 10.00")).to_be_visible()
    house.play("round.cancel", {"reason": "misdeal"}, "D1")
    expect(page.get_by_text("Your bet is refunded")).to_be_visible()

    page.route("**/pays", lambda route: route.fulfill(status=404, json={"code": "NOT_FOUND"}), times=1)
    button(page, "Pays").click()
    button(page, "Try again").click()
    assert "404" in new_page.errors.pop()
    expect(page.locator(".entry").first.locator(".line")).to_have_text(
        ["Dragon winsPays 1 to 1", "TieLoses half the stake", "Tiger winsLoses the stake"]
    )


def test_niuniu_on_a_phone_keeps_cards_down_until_they_are_revealed(house, launch):
    page = launch("N1", **PHONE)
    house.open("N1")
    expect(page.get_by_role("heading", name="<b>Bull</b>")).to_be_visible()
    bet(page, "p1_double")
    expect(page.locator("#balance")).to_have_text("970.00 FUN")

    cards = cards_of(NIUNIU, "niuniu")
    for pos in ["F", *(f"{hand}-{n}" for n in range(1, 6) for hand in ("P2", "P3", "B", "P1"))]:
        house.play("card", {"pos": pos, "card": cards[pos], "faceDown": pos != "F"}, "N1")
    expect(page.get_by_role("img", name="face-down card")).to_have_count(20)
    house.play("reveal", {"hands": ["P1"]}, "N1")
    expect(page.get_by_role("img", name="face-down card")).to_have_count(15)
    house.result(NIUNIU, "N1")

    expect(page.get_by_text("Seats 1 and 3 win")).to_be_visible()
    expect(page.get_by_text("You win 19.00")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_a_players_own_limit_refuses_a_bet_in_plain_words(house, launch, new_page):
    page = launch("B1")
    button(page, "My limits").click()
    page.get_by_label("Amount").fill("9.99")
    button(page, "Set limit").click()
    expect(page.get_by_text("0.00 of 9.99 used")).to_be_visible()
    page.keyboard.press("Escape")

    house.open()
    spot(page, "banker").click()
    button(page, "Confirm 10.00").click()

    expect(
        page.get_by_text("That would pass one of your limits, here or at your casino. Nothing was bet.")
    ).to_be_visible()
    assert "422" in new_page.errors.pop()
    house.result(BANKER_SIX)


def test_a_bet_that_is_turned_away_and_whose_answer_is_then_lost_is_placed_once(house, launch, new_page):
    page, keys = launch("B1"), []
    page.on(
        "request", lambda sent: sent.url.endswith("/bets") and keys.append(sent.headers["idempotency-key"])
    )
    busy = {"status": 503, "json": {"code": "BUSY"}, "headers": {"Retry-After": "1"}}
    page.route("**/api/v1/bets", lambda route: (route.fetch(), route.abort()), times=1)
    page.route("**/api/v1/bets", lambda route: route.fulfill(**busy), times=1)  # the last route comes first
    house.open()

    bet(page, "banker")

    assert len(house.call(page.token, "GET", "bets")["results"]) == 1
    assert keys == keys[:1] * 3
    assert "ERR_FAILED" in new_page.errors.pop()
    assert "503" in new_page.errors.pop()
    house.result(BANKER_SIX)


def test_an_unanswered_slip_outlives_the_lobby_and_its_round_and_another_tab_shows_it(house, launch):
    page, held = launch("B1"), []
    other = page.context.new_page()
    other.goto(f"/play/#token={page.token}&table=B1")
    house.open()
    bet(page, "tie")
    expect(other.locator(".payout")).to_have_text("Your bet: 10.00")
    other.close()

    page.route("**/api/v1/bets", lambda route: held.append((route, route.fetch())), times=1)
    spot(page, "banker").click()
    button(page, "Confirm 10.00").click()
    page.get_by_role("link", name="Lobby").click()
    page.get_by_text("Sending your bet…").click()
    expect(button(page, "Sending…")).to_be_disabled()
    expect(spot(page, "banker").locator(".staged")).to_have_text("10")

    expect(page.locator(".payout")).to_have_text("Your bet: 20.00")  # so the server has it
    house.result(BANKER_SIX)
    expect(page.locator(".payout")).to_have_text("You lose 0.50")
    number = house.numbers["B1"]
    house.open()
    expect(page.get_by_text(f"No answer yet to your bet on round {number}")).to_be_visible()
    spot(page, "player").click()
    [(route, response)] = held
    route.fulfill(response=response)

    expect(page.locator(".toast")).to_have_text(f"B1, round {number}: Bet accepted: 10.00")
    expect(button(page, "Confirm 10.00")).to_be_enabled()
    expect(page.locator(".spot .chip")).to_have_count(1)
    house.result(BANKER_SIX)


def test_goodwill_given_while_away_is_announced_and_is_no_loss_in_chinese_on_a_small_phone(house, new_page):
    token = house.add_player("wei")
    for cards in (PLAYER_NINE, BANKER_SIX):
        round_id = house.open()
        house.call(token, "POST", "bets", {"round": round_id, "bets": [{"spot": "banker", "stake": 1000}]})
        house.result(cards)
    wait_for(lambda: house.read(f"rounds/{round_id}")["result"])
    house.call(token, "POST", f"rounds/{round_id}/disputes", {"message": "?"})
    house.installation.python(GOODWILL.format(round_id=round_id))
    page = new_page(house.installation.web.url, locale="zh-CN", viewport={"width": 320, "height": 640})
    page.route(
        "**/me/rounds?limit=*",
        lambda route: route.continue_(url=route.request.url.replace("limit=20", "limit=1")),
    )

    page.goto(f"/play/#token={token}&table=B1")
    expect(page.locator(".news")).to_contain_text(
        re.compile(f"B1 第 {house.numbers['B1']} 局已修正.*9.50 作为善意补偿")
    )
    assert len(house.call(token, "GET", "me/corrections/unseen")["results"]) == 1
    expect(page.locator(".payout")).to_have_text("您赢了 9.50")
    expect(page.locator("figcaption")).to_have_text(["珠盘路", "大路", "大眼仔", "小路", "曱甴路"])
    expect(page.locator(".bead").last).to_have_text("闲")
    assert page.evaluate("document.documentElement.scrollWidth") == 320

    with page.expect_response("**/corrections/seen"):
        button(page, "知道了").click()
    assert house.call(token, "GET", "me/corrections/unseen")["results"] == []
    button(page, "记录").click()
    expect(page.locator(".contest")).to_contain_text("本局结果已更改")
    button(page, "更早的牌局").click()
    expect(page.locator(".entry h3 b")).to_have_text(["+9.50", "\N{MINUS SIGN}10.00"])
    expect(button(page, "更早的牌局")).to_have_count(0)
    assert page.locator("dialog").evaluate("sheet => sheet.scrollWidth <= sheet.clientWidth")
    button(page, "未结算").click()
    expect(page.get_by_text("您没有未结算或挂起的注单")).to_be_visible()


def test_a_seamless_player_tops_up_outlasts_an_outage_wins_and_is_corrected(house, new_page, tmp_path):
    with reference.Server(None, 0) as server:
        key, secret = house.installation.python(SEAMLESS.format(url=server.url)).split()
        server.wallet = wallet = reference.Wallet(tmp_path / "wallet", secret)
        wallet.open_account("sam", "FUN", 100)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        house.call(key, "POST", "operator/players", {"external_id": "sam", "currency": "FUN"})
        token = house.call(key, "POST", "operator/players/sam/tokens")["token"]
        page = new_page(house.installation.web.url)
        page.goto(f"/play/#token={token}&table=B1")
        house.open()
        spot(page, "banker").click()
        expect(page.get_by_text("Your balance does not cover that.")).to_be_visible()

        with wallet.lock:
            wallet.db.execute("UPDATE accounts SET balance = 5000")
        wait_for(lambda: house.call(token, "GET", "me")["balance"] == 5000)
        expect(page.locator("#balance")).to_have_text("1.00 FUN")
        spot(page, "banker").click()
        for fault, words in [((500, {}), "not answering"), ((401, {"code": "SESSION_EXPIRED"}), "has ended")]:
            wallet.answer = lambda name, *call, fault=fault: (
                fault if name == "debit" else reference.Wallet.answer(wallet, name, *call)
            )
            button(page, "Confirm 10.00").click()
            expect(page.locator(".toast", has_text=words)).to_contain_text("Nothing was bet.")
        del wallet.answer
        button(page, "Confirm 10.00").click()
        expect(page.locator("#balance")).to_have_text("40.00 FUN")

        house.result(BANKER_SIX)
        expect(page.locator("#balance")).to_have_text("59.50 FUN")
        house.result(PLAYER_NINE, rev=2)
        expect(page.locator("#balance")).to_have_text("40.00 FUN")
        assert wallet.balance(("sam", "FUN")) == 4000
        server.shutdown()
    assert ["401" in new_page.errors.pop(), "503" in new_page.errors.pop()] == [True, True]


def test_a_win_that_came_while_the_page_was_cut_off_is_shown_when_it_is_back(house, launch):
    page, sockets, cut_off = launch("B1"), [], False

    def put_through(socket):
        sockets.append(socket)
        socket.close() if cut_off else socket.connect_to_server()

    page.route_web_socket("**/live", put_through)
    page.reload()
    house.open()
    bet(page, "banker")

    cut_off = True
    sockets[-1].close()
    expect(page.get_by_text("Connection lost")).to_be_visible()
    expect(spot(page, "banker")).to_be_disabled()
    house.result(BANKER_SIX)
    cut_off = False

    expect(page.get_by_text("You win 9.50")).to_be_visible()
    expect(page.get_by_text("Connection lost")).to_be_hidden()
    expect(page.locator("#balance")).to_have_text("1,009.50 FUN")


def test_a_missing_message_is_made_good_with_a_fresh_state(house, launch):
    page = launch("B1")

    def lose_dealers(socket):
        socket.connect_to_server().on_message(lambda text: "dealer.change" in text or socket.send(text))

    page.route_web_socket("**/live", lose_dealers)
    page.reload()
    expect(page.get_by_role("heading", name="B1")).to_be_visible()
    house.change_dealer("Unheard")
    house.open()

    expect(page.locator(".dealer")).to_contain_text("Unheard")
    house.result(BANKER_SIX)


def test_a_hidden_tab_does_not_keep_the_session_going(house, launch):
    page, asked = launch("B1"), []
    house.open()
    bet(page, "banker")
    page.evaluate("() => { Object.defineProperty(document, 'hidden', { value: true }) }")
    page.on("request", lambda request: asked.append(request.url))

    with page.expect_response("**/me/corrections/unseen"):
        house.result(BANKER_SIX)

    expect(page.locator("#balance")).to_have_text("1,009.50 FUN")
    assert [url for url in asked if url.endswith("me/session")] == []


def test_the_page_closes_when_its_token_ends_and_has_no_way_in_of_its_own(house, launch):
    page = launch()
    expect(page.get_by_role("link", name="B1")).to_be_visible()
    expect(page.locator("a.tile")).to_have_count(3)
    while page.unanswered:  # or a call from the page's start would get a 401, which the console shows
        page.wait_for_event("response")

    house.call(page.token, "DELETE", "me/token")

    expect(page.get_by_text("Your session has ended")).to_be_visible()
    expect(page.get_by_role("button")).to_have_count(0)
    assert house.http.post("/play/guest").status_code == 404

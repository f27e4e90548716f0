"""`cutcard demo`, as a newcomer meets it. Its tables deal in real time, so one test walks through it all."""

import re
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import migrated
from tests.support.servers import wait_for

LARGE_DISPUTES = "SELECT id FROM settlement_dispute WHERE kind = 'correction' AND at_stake > 100000"


@pytest.mark.timeout(400)
def test_one_click_and_a_bet_then_a_dispute_and_a_restart(installation, new_page):
    home = Path(installation.home, "demo")
    home.mkdir()
    migrated.copy_sqlite(home)  # `make wheel-check` starts the demo from nothing
    demo = installation.start("demo")
    demo.stop_signal = signal.SIGINT

    def stored(query, file="cutcard.sqlite3"):
        with closing(sqlite3.connect(home / file, isolation_level=None)) as database:
            return [row[0] for row in database.execute(query)]

    page = new_page(demo.url)
    page.goto("/casino/")
    page.get_by_label("Wallet").select_option("seamless")
    page.get_by_role("button", name="Launch the game").click()
    expect(page.locator("#messages")).to_contain_text('"balance":1000000')
    assert [frame.url.split(":")[1] for frame in page.frames] == ["//localhost", "//127.0.0.1"]

    page.goto("/play/")
    page.get_by_role("button", name="Play with play money").click()
    expect(page.locator("#balance")).to_have_text("10,000.00 FUN")
    expect(page.locator(".tile small")).to_have_text(["Baccarat", "Baccarat", "Dragon tiger", "Niuniu"])
    page.get_by_role("link", name="Dragon Tiger").click()
    page.wait_for_function("() => document.querySelector('.dial')?.textContent > 8", timeout=90_000)
    page.locator("button[name=dragon]").click()
    page.keyboard.press("c")
    expect(page.locator(".payout")).to_have_text(re.compile(r"You (win 10\.00|lose 10\.00|lose 5\.00)"))

    wait_for(lambda: stored(LARGE_DISPUTES), timeout_s=120)
    logins = re.findall(r"(?m)^  (Table admin|Finance|Auditor|Superuser) +(\w+) +(\w{12})$", demo.log)
    assert [role for role, _, _ in logins] == ["Table admin", "Finance", "Finance", "Auditor", "Superuser"]
    [(name, password)] = re.findall(r"(?m)^  Lotus Club +(\S+) +(\w{12})$", demo.log)
    portal = page.context.request
    portal.get("/operator/login/")
    [csrf] = [cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "portal_csrftoken"]
    form = {"username": name, "password": password, "csrfmiddlewaretoken": csrf}
    assert "V001" in portal.post("/operator/login/", form=form).text()
    wait_for(lambda: stored("SELECT id FROM settlement_bet WHERE currency_id = 'GEM'"))
    wait_for(lambda: stored("SELECT id FROM settlement_walletcall WHERE name = 'credit' AND state = 'done'"))
    assert "B003" in stored("SELECT name FROM tables_sourcetable")
    assert "B003" not in stored("SELECT code FROM tables_table")

    assert demo.stop() == 0
    [last_bet] = stored("SELECT max(id) FROM settlement_bet")
    stored("UPDATE accounts SET balance = 123 WHERE player = 'sam'", "wallet.sqlite3")
    demo.start()
    wait_for(lambda: stored(f"SELECT id FROM settlement_bet WHERE id > {last_bet}"))
    wait_for(lambda: not stored(f"SELECT id FROM settlement_bet WHERE status = 'open' AND id <= {last_bet}"))
    expect(page.get_by_text("Place your bets")).to_be_visible()
    as_sam = {"Authorization": "Bearer " + re.findall(r"/play/#token=(\S+)", demo.log)[-1]}
    assert portal.get("/api/v1/me", headers=as_sam).json()["balance"] == 123
    new_page.errors[:] = [error for error in new_page.errors if "net::ERR_" not in error]
    page.close()

    assert (demo.stop(), "Traceback" in demo.log) == (0, False), demo.log
    assert installation.run("audit", CUTCARD_HOME=str(home)).stdout.strip() == "The audit is clean."
    assert [path.name for path in Path(installation.home).iterdir()] == ["demo"]

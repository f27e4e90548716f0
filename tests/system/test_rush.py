"""What a stuck wallet, a full queue or a stuck web process costs the others: nothing."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import psycopg
import pytest

from tests.support.casino import Casino
from tests.support.servers import have_ended, wait_for

pytestmark = pytest.mark.postgres

LOCK_ALICES_WALLET = "SELECT 1 FROM settlement_wallet ORDER BY player_id LIMIT 1 FOR UPDATE"


def test_a_stuck_wallet_or_web_process_holds_up_nobody_else(deployment):
    web = deployment.web
    never_kept = httpx.Limits(max_keepalive_connections=0)
    with (
        Casino(deployment) as casino,
        httpx.Client(base_url=web.url, limits=never_kept, timeout=60, trust_env=False) as casino.http,
        ThreadPoolExecutor(40) as threads,
    ):
        bob = casino.add_player("bob")
        slip = {"round": casino.open(), "bets": [{"spot": "banker", "stake": 1000}]}
        calls = [
            (casino.token, "bets", slip),
            (casino.key, "operator/players/alice/transfers", {"amount": 1}),
        ]
        with psycopg.connect(deployment.env["DATABASE_URL"]) as holder:
            holder.execute(LOCK_ALICES_WALLET)
            stuck = [threads.submit(casino.request, token, "POST", *call) for token, *call in calls * 20]
            wait_for(lambda: holder.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
            assert casino.call(bob, "POST", "bets", slip)["balance"] == 99_000
            casino.call(casino.key, "POST", "operator/players/bob/transfers", {"amount": 1})
            answers = [each.result() for each in as_completed(stuck)]
        assert {(each.status_code, each.json()["code"], each.headers["Retry-After"]) for each in answers} == {
            (503, "BUSY", "1")
        }
        assert casino.call(casino.token, "POST", "bets", slip)["balance"] == 99_000

        for_players, _ = web.children()
        os.kill(for_players, signal.SIGSTOP)
        late = threads.submit(casino.refusal, "bets", slip)
        casino.play("round.close", {})
        health = casino.http.get("/healthz")
        assert (health.status_code, health.headers["Connection"], late.done()) == (200, "close", False)
        os.kill(for_players, signal.SIGKILL)
        assert late.result() == "BETTING_CLOSED"  # from the process that took its place

    children = web.children()
    web.popen.send_signal(signal.SIGKILL)
    wait_for(lambda: have_ended(children))

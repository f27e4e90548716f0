"""Bets that wait for a wallet, at a real server."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg
import pytest
from django.conf import settings

from tests.support.casino import Casino
from tests.support.servers import wait_for
from tests.support.studio import BANKER_SIX

WAITING = 2 * settings.API_THREADS
SIGN_UP = """
from django.core.management import call_command
call_command("addoperator", "Seamless")
call_command("setoperator", "Seamless", "--set=wallet_url={url}", "--set=wallet_timeout=10")
"""
BUSY = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in%'"


class HeldWallet(BaseHTTPRequestHandler):
    """Says yes to every call, once the test lets it."""

    def do_POST(self):
        self.server.received.append(
            (self.path, json.loads(self.rfile.read(int(self.headers["content-length"]))))
        )
        self.server.go.wait()
        self.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n{"balance": %d}' % len(self.server.received))


class Server(ThreadingHTTPServer):
    request_queue_size = WAITING


@pytest.fixture
def held():
    with Server(("127.0.0.1", 0), HeldWallet) as server:
        server.received, server.go = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.go.set()
        server.shutdown()


@pytest.mark.postgres
def test_waiting_bets_hold_nothing_that_a_bet_a_card_or_a_settlement_needs(deployment, held):
    with Casino(deployment) as casino, ThreadPoolExecutor(WAITING) as threads:
        key, secret = deployment.python(SIGN_UP.format(url=f"http://127.0.0.1:{held.server_port}")).split()
        casino.call(key, "POST", "operator/players", {"external_id": "sam", "currency": "FUN"})
        token = casino.call(key, "POST", "operator/players/sam/tokens")["token"]
        socket = casino.connect(token)
        slip = {"round": casino.open(), "bets": [{"spot": "banker", "stake": 100}]}
        held.go.set()
        assert casino.call(token, "POST", "bets", slip | {"note": 1})["ignored"] == ["note"]

        held.go.clear()
        waiting = [threads.submit(casino.request, token, "POST", "bets", slip) for _ in range(WAITING)]
        wait_for(lambda: len(held.received) == 1 + WAITING)
        with psycopg.connect(deployment.env["DATABASE_URL"], autocommit=True) as database:
            wait_for(lambda: database.execute(BUSY).fetchone() == (0,))
        casino.call(casino.token, "POST", "bets", slip)
        casino.result(BANKER_SIX)
        wait_for(lambda: casino.read("me")["balance"] == 100_095)
        assert not any(each.done() for each in waiting)

        held.go.set()
        assert {each.result().json()["code"] for each in waiting} == {"BETTING_CLOSED"}
        wait_for(lambda: len(held.received) == 2 + 2 * WAITING)
        socket.until(lambda message: message["type"] == "balance")

    paths = [path for path, _ in held.received]
    assert (paths.count("/credit"), paths.count("/rollback")) == (1, WAITING)
    assert deployment.cutcard("audit") == "The audit is clean."
    assert "Internal Server Error" not in deployment.web.log
    assert secret not in deployment.web.log + deployment.worker.log

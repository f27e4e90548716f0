import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest

from tests.support.casino import Casino
from tests.support.servers import have_ended, wait_for
from tests.support.studio import BANKER_SIX


@contextmanager
def stopped_midway(deployment, process):
    """Whatever the block starts is made to wait for the wallets, and its process gets SIGTERM meanwhile."""
    with psycopg.connect(deployment.env["DATABASE_URL"]) as connection:
        connection.execute("LOCK TABLE settlement_wallet IN EXCLUSIVE MODE")
        yield
        wait_for(lambda: connection.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
        children = process.children()
        process.popen.send_signal(signal.SIGTERM)
        with pytest.raises(TimeoutError):
            wait_for(lambda: not process.running, timeout_s=1)
    assert process.popen.wait(timeout=60) == 0
    assert have_ended(children)


def test_sigterm_lets_a_bet_and_a_settlement_in_hand_finish_and_ctrl_c_stops_a_worker_too(deployment):
    with Casino(deployment) as casino, ThreadPoolExecutor() as threads:
        slip = {"round": casino.open(), "bets": [{"spot": "banker", "stake": 1000}]}
        with stopped_midway(deployment, deployment.web):
            receipt = threads.submit(casino.call, casino.token, "POST", "bets", slip)
        assert receipt.result()["balance"] == 99_000

        deployment.web.start()
        deployment.env["DATABASE_URL"] += "?options=-c%20lock_timeout%3D0"  # or a worker soon stops waiting
        deployment.worker.restart()
        with stopped_midway(deployment, deployment.worker):
            casino.result(BANKER_SIX)
        assert casino.read("me")["balance"] == 100_950

        worker = deployment.worker
        worker.start()
        casino.open()
        children = worker.children()
        os.killpg(worker.popen.pid, signal.SIGINT)  # as a terminal does
        assert worker.popen.wait(timeout=60) == 1  # Celery's status after Ctrl-C
        assert have_ended(children)
        assert "Traceback" not in worker.log
        assert "sends wallet calls has ended" not in worker.log

"""A worker comes back from an outage by itself, whatever it had in hand."""

import json
import os
import re
import signal

import psycopg
import redis

from tests.support.casino import Casino
from tests.support.servers import Redis, have_ended, wait_for
from tests.support.studio import BANKER_SIX

WAITING_CHORES = """
SELECT COUNT(DISTINCT relation) FROM pg_locks
WHERE NOT granted AND relation IN ('rounds_reprocessing'::regclass, 'tables_alert'::regclass)
"""


def a_round_is_paid(casino):
    slip = {"round": casino.open(), "bets": [{"spot": "banker", "stake": 1000}]}
    casino.call(casino.token, "POST", "bets", slip)
    casino.result(BANKER_SIX)
    wait_for(lambda: casino.read("me")["balance"] != 99_000)
    return casino.read("me")["balance"] == 100_950


def test_a_settlement_gives_up_on_a_locked_wallet_and_pays_once_it_is_free(deployment):
    with Casino(deployment) as casino, psycopg.connect(deployment.env["DATABASE_URL"]) as connection:
        slip = {"round": casino.open(), "bets": [{"spot": "banker", "stake": 1000}]}
        casino.call(casino.token, "POST", "bets", slip)
        connection.execute("SELECT 1 FROM settlement_wallet FOR UPDATE")
        casino.result(BANKER_SIX)
        wait_for(lambda: "waits for a lock" in deployment.worker.log)
        connection.rollback()
        wait_for(lambda: casino.read("me")["balance"] == 100_950)


def test_a_worker_with_full_hands_outlives_redis(killable_deployment):
    """With no room for another task it is not reading from Redis, and so does not see it go."""
    deployment = killable_deployment
    with Casino(deployment) as casino, redis.Redis.from_url(deployment.redis.url()) as broker:
        for child in deployment.worker.children():
            os.kill(child, signal.SIGSTOP)
        wait_for(lambda: any(broker.llen(queue) > 2 for queue in broker.keys("cutcard:*:cutcard")))
        deployment.redis.kill()
        deployment.worker.thaw()
        wait_for(lambda: "The broker is unavailable" in deployment.worker.log)
        deployment.redis.start()

        assert a_round_is_paid(casino)
        assert "EMERGENCY DUMP" not in deployment.worker.log


def test_a_worker_replaces_its_killed_children_and_they_do_not_outlive_it(deployment):
    """Two of them apply events, one sends wallet calls, and one does the chores, which delay no event."""
    worker = deployment.worker
    with Casino(deployment) as casino:
        wait_for(lambda: len(worker.children()) == 4)
        for pid in (killed := worker.children()):
            os.kill(pid, signal.SIGKILL)

        with psycopg.connect(deployment.env["DATABASE_URL"]) as connection:
            connection.execute("LOCK TABLE rounds_reprocessing, tables_alert")
            wait_for(lambda: connection.execute(WAITING_CHORES).fetchone() == (2,))
            assert a_round_is_paid(casino)
        wait_for(lambda: len(set(worker.children()) - set(killed)) == 4)
        messages = " ".join(json.loads(line)["message"] for line in worker.log.splitlines())
        assert "SIGKILL" in messages
        assert "sends wallet calls has ended" in messages
        assert "does the chores has ended" in messages

    orphans = worker.children()
    worker.popen.send_signal(signal.SIGKILL)
    wait_for(lambda: have_ended(orphans))


def test_a_worker_outlives_a_redis_that_is_demoted_for_a_while(killable_deployment):
    deployment = killable_deployment
    with (
        Casino(deployment) as casino,
        Redis() as other,
        redis.Redis.from_url(deployment.redis.url()) as broker,
    ):
        broker.replicaof("127.0.0.1", other.port)
        wait_for(lambda: re.search("ResponseError|ReadOnlyError", deployment.worker.log))
        broker.replicaof("NO", "ONE")
        assert a_round_is_paid(casino)

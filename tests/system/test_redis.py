"""Cutcard on a Redis that it shares, or that has TLS and access rules."""

import os
import subprocess
from contextlib import suppress

import pytest
import redis
import trustme
from celery import Celery
from kombu.exceptions import OperationalError

from cutcard.ops import redis_url
from tests.support import migrated
from tests.support.casino import Casino
from tests.support.installations import Deployment
from tests.support.servers import Redis, free_port, wait_for
from tests.support.studio import BANKER_SIX

pytestmark = pytest.mark.postgres

RULES = ["--user", "cut:card", "on", ">p@ss;word", "~cutcard:*", "&cutcard:*", "+@all"]
NAMES = """
from cutcard.celery import app
from cutcard.live.bus import bus
from cutcard.ops.metrics import totals
print(app.conf.broker_transport_options["global_keyprefix"], bus.channel, bus.PRESENCE, totals.COUNTS)
"""


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A Redis with a second port, for TLS, whose user may touch only Cutcard's keys and channels."""
    folder, authority, port = tmp_path_factory.mktemp("tls"), trustme.CA(), free_port()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "other.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    tls = ["--tls-port", port, "--tls-auth-clients", "no"]
    tls += ["--tls-cert-file", folder / "server.pem", "--tls-key-file", folder / "server.pem"]
    with Redis(*tls, *RULES) as server:
        server.tls_url = lambda host, query: (
            f"rediss://cut%3Acard:p%40ss;word@{host}:{port}?{query.format(folder=folder)}"
        )
        yield server


@pytest.mark.parametrize(
    ("host", "query", "trusted"),
    [
        ("127.0.0.1", "ssl_ca_certs={folder}/ca.pem", True),
        ("127.0.0.1", "", False),
        ("127.0.0.1", "ssl_ca_certs={folder}/other.pem", False),
        ("localhost", "ssl_ca_certs={folder}/ca.pem", False),
        ("localhost", "ssl_ca_certs={folder}/ca.pem&ssl_check_hostname=no", True),
        ("localhost", "ssl_cert_reqs=none", True),
    ],
)
def test_celery_and_redis_py_trust_the_same_certificates(guarded, host, query, trusted):
    url = guarded.tls_url(host, query)
    broker = redis_url.broker(url)
    connected = []
    with suppress(redis.ConnectionError), redis.Redis.from_url(url) as client:
        client.ping()
        connected.append("redis-py")
    app = Celery(set_as_current=False, fixups=[], broker=broker.url, broker_use_ssl=broker.use_ssl)
    with suppress(OperationalError), app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        connected.append("Celery")
    assert connected == ["redis-py", "Celery"] * trusted


def test_cutcard_keeps_to_itself_on_a_shared_redis_in_another_apps_environment(postgres, guarded):
    elsewhere = f"redis://127.0.0.1:{free_port()}"
    stray = {f"CELERY_{name}_URL": elsewhere for name in ("BROKER", "BROKER_READ", "BROKER_WRITE")}
    stray |= dict.fromkeys(["CELERY_RESULT_BACKEND", "CELERY_LOADER", "CELERY_CONFIG_MODULE"], "other.app")
    stray |= {"DJANGO_SETTINGS_MODULE": "other.settings", "PGOPTIONS": "-c search_path=other"}
    deployment = Deployment(postgres, guarded, template=migrated.TEMPLATE, **stray)
    deployment.spawn = subprocess.Popen  # so that the libraries too are imported in this environment
    deployment.env["REDIS_URL"] = guarded.tls_url("127.0.0.1", "db=2&ssl_ca_certs={folder}/ca.pem")

    with redis.Redis.from_url(guarded.url(2)) as shared:
        shared.lpush("celery", "another application's task")
        with deployment, Casino(deployment) as casino:
            socket = casino.connect(casino.token)
            slip = {"round": casino.open(), "bets": [{"spot": "banker", "stake": 1000}]}
            casino.call(casino.token, "POST", "bets", slip)
            casino.result(BANKER_SIX)
            wait_for(lambda: casino.read("me")["balance"] == 100_950)
            assert socket.next()["type"] != "error"
            assert deployment.web.reaches_services()

            used = {name.decode() for name in shared.keys() + shared.pubsub_channels()} - {"celery"}
            deployment.env["SECRET_KEY"] = os.urandom(32).hex()
            second_cutcards = tuple(deployment.python(NAMES).split())

        assert len(used) >= 3
        assert not any(name.startswith(second_cutcards) for name in used)
        assert (shared.llen("celery"), shared.acl_log()) == (1, [])

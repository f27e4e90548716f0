"""Real Cutcard processes and a real Mosquitto."""

import json
import os
import queue
import resource
import sqlite3
import subprocess
import threading
from contextlib import ExitStack, closing
from unittest.mock import Mock

import psycopg
import pytest
import trustme
from django.db import connections
from django.utils import timezone
from paho.mqtt import publish
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from cutcard import tasks
from rounds import retirement
from rounds.blackjack import mqtt
from rounds.blackjack.mqtt_outbox import Outbox
from tables.models import Incident, Source
from tables.staff_log import Act
from tests.support.blackjack import clean, encode, hand, overpaid, seat
from tests.support.blackjack import message as round_of
from tests.support.installations import Deployment
from tests.support.servers import Mosquitto, wait_for

ROUNDS = "blackjack/BJ1/round/final"


class Floor:
    """An installation with a bound blackjack table, and the camera's end of its broker."""

    def __init__(self, installation, broker, *source_options, client=lambda client: None):
        self.installation, self.broker, self.outcomes = installation, broker, queue.Queue()
        deployed = isinstance(installation, Deployment)
        self.consumer = installation.start("mqtt") if deployed else installation.web
        self.token = installation.cutcard(
            "addsource", "casino", *(source_options or ["--mqtt", broker.url()])
        )

        subscribed = threading.Event()
        self.camera = Client(CallbackAPIVersion.VERSION2, "camera", clean_session=False)
        client(self.camera)
        self.camera.on_connect = lambda camera, *_: camera.subscribe("blackjack/+/round/outcome", 1)
        self.camera.on_subscribe = lambda *_: subscribed.set()
        self.camera.on_message = lambda _, __, message: self.outcomes.put(message)
        self.camera.reconnect_delay_set(1, 1)
        self.camera.connect("127.0.0.1", broker.port)
        self.camera.loop_start()
        installation.callback(self.camera.loop_stop)
        installation.callback(self.camera.disconnect)
        wait_for(lambda: subscribed.is_set() and self.logged("Sending SUBACK to cutcard"))

        self.publish(first := clean())
        wait_for(lambda: self.count("rounds_blackjackround"))
        installation.cutcard("bindtable", "casino", "BJ1")
        self.first = self.outcome_of(first)
        wait_for(lambda: not self.count("rounds_blackjackoutcome WHERE due"))

    def publish(self, document, topic=ROUNDS):
        body = document if isinstance(document, bytes) else encode(document)
        sent = self.camera.publish(topic, body, qos=1)
        wait_for(lambda: sent._published)  # paho's own wait gives up if it is between connections

    def outcome_of(self, document):
        while json.loads((message := self.outcomes.get(timeout=60)).payload)["id"] != document["id"]:
            pass
        return message

    def logged(self, words):
        return self.broker.log.count(words)

    def database(self):
        if url := self.installation.env.get("DATABASE_URL"):
            return closing(psycopg.connect(url, autocommit=True))
        return closing(sqlite3.connect(f"{self.installation.home}/cutcard.sqlite3", 20, isolation_level=None))

    def count(self, rows):
        with self.database() as database:
            return database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


@pytest.fixture
def floor(running, mosquitto):
    floor = Floor(running, mosquitto)
    yield floor
    print(floor.consumer.log)


def test_rounds_come_back_as_outcomes_whatever_else_is_sent(floor):
    assert (floor.first.topic, floor.first.qos, floor.first.retain) == (
        "blackjack/BJ1/round/outcome",
        1,
        False,
    )

    for number in range(25):  # more than the broker lets go unacked
        floor.publish(b"\xff not a round %d" % number)
    floor.publish(clean(), "blackjack/no such name/round/final")
    twice, last = overpaid(), clean()
    for sent in (twice, twice, last):
        floor.publish(sent)
    assert json.loads(floor.outcome_of(twice).payload)["seats"][0]["payout"]["verdict"] == "overpaid"
    floor.outcome_of(last)
    assert floor.count("rounds_visionmessage WHERE kind = 'rejected'") == 26
    assert (floor.count("rounds_blackjackround"), floor.count("settlement_dispute")) == (3, 1)


def test_no_round_is_lost_while_the_consumer_is_stopped_or_when_it_is_killed(floor):
    assert floor.consumer.stop() == 0
    assert "Traceback" not in floor.consumer.log
    floor.publish(while_down := clean())
    floor.consumer.start()
    floor.outcome_of(while_down)
    wait_for(lambda: not floor.count("rounds_blackjackoutcome WHERE due"))

    with floor.database() as database:
        if isinstance(database, sqlite3.Connection):
            database.execute("BEGIN IMMEDIATE")
        else:
            database.execute("BEGIN; LOCK rounds_visionmessage IN EXCLUSIVE MODE")
        delivered = floor.logged("Sending PUBLISH to cutcard")
        floor.publish(unstored := clean())
        wait_for(lambda: floor.logged("Sending PUBLISH to cutcard") > delivered)
        floor.consumer.kill()
    assert (floor.count("rounds_blackjackround"), floor.logged("Received PUBACK from cutcard")) == (2, 2)
    floor.consumer.start()
    floor.outcome_of(unstored)


def test_the_shipped_broker_saves_a_round_that_it_has_sent_to_a_stalled_consumer(embedded, mosquitto):
    floor = Floor(embedded, mosquitto)
    floor.consumer.freeze()
    floor.publish(in_flight := clean())
    floor.broker.freeze_once_saved()
    for process in (floor.broker, floor.consumer):
        process.kill()
        process.start()
    floor.outcome_of(in_flight)


def test_an_outcome_is_published_again_until_a_broker_has_acked_it(embedded, mosquitto):
    floor = Floor(embedded, mosquitto)
    floor.broker.freeze_once_saved()
    headers = {"Authorization": f"Bearer {floor.token}"}
    floor.installation.web.http.post("/ingest/v1/blackjack/BJ1", json=(unacked := clean()), headers=headers)
    wait_for(lambda: floor.count("rounds_blackjackoutcome WHERE due"))
    floor.broker.kill()
    floor.broker.start()
    floor.outcome_of(unacked)
    wait_for(lambda: not floor.count("rounds_blackjackoutcome WHERE due"))
    floor.publish(afterwards := clean())
    floor.outcome_of(afterwards)


def test_an_edited_topic_is_picked_up_and_the_backlog_on_the_old_one_is_kept(embedded, mosquitto):
    floor = Floor(embedded, mosquitto)
    with floor.database() as database:
        database.execute("UPDATE tables_source SET mqtt_url = ''")
        wait_for(lambda: floor.logged("Received DISCONNECT from cutcard"))
        floor.publish(backlog := clean())
        edit = f"mqtt_url = '{floor.broker.url()}', mqtt_round_topic = 'floor/{{table}}'"
        database.execute(f"UPDATE tables_source SET {edit}")
    floor.outcome_of(backlog)
    floor.publish(clean())
    floor.publish(moved := clean(), "floor/BJ1")
    floor.outcome_of(moved)
    assert floor.count("rounds_visionmessage") == 3


def test_rounds_wait_at_the_broker_while_the_database_is_away(killable_deployment, mosquitto):
    deployment = killable_deployment
    floor = Floor(deployment, mosquitto)
    deployment.postgres.stop()
    floor.publish(meanwhile := clean())
    wait_for(lambda: "wait at the broker" in floor.consumer.log)
    deployment.postgres.start()
    floor.outcome_of(meanwhile)


GUARDED = """
password_file passwords
acl_file rules
cafile clients.pem
certfile broker.pem
keyfile broker.key
require_certificate true
"""
RULES = """
user camera
topic readwrite blackjack/#
user eye
topic read blackjack/+/round/final
topic write blackjack/BJ1/round/outcome
"""


@pytest.mark.postgres
@pytest.mark.usefixtures("mosquitto")
def test_a_broker_with_tls_passwords_and_access_rules_read_by_its_own_process(deployment):
    broker = Mosquitto(GUARDED)
    # The broker's authority is made as most are, without the extensions that Python 3.13 asks for.
    for command in (
        "mosquitto_passwd -b -c passwords eye open-sesame",
        "mosquitto_passwd -b passwords camera say-cheese",
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.pem -subj /CN=authority",
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout broker.key -out broker.pem -subj /CN=broker"
        " -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1",
    ):
        subprocess.run(command.split(), check=True, capture_output=True, **broker.popen_options)
    authority, certificate, key = (str(broker.folder / name) for name in ("ca.pem", "eye.pem", "eye.key"))
    clients = trustme.CA()
    clients.cert_pem.write_to_path(broker.folder / "clients.pem")
    identity = clients.issue_cert("eye.example")
    identity.cert_chain_pems[0].write_to_path(certificate)
    identity.private_key_pem.write_to_path(key)
    (broker.folder / "rules").write_text(RULES)

    def sign_in(client):
        client.tls_set(authority, certificate, key)
        client.username_pw_set("camera", "say-cheese")

    with broker:
        floor = Floor(
            deployment,
            broker,
            *("--mqtt", f"mqtts://eye:open-sesame@127.0.0.1:{broker.port}", "--mqtt-5"),
            *("--mqtt-ca", authority, "--mqtt-cert", certificate, "--mqtt-key", key),
            client=sign_in,
        )
        assert floor.count("tables_source WHERE mqtt_state = 'connected'")

        def set_source(assignments):
            with floor.database() as database:
                database.execute(f"UPDATE tables_source SET {assignments}")

        set_source("mqtt_password = 'shut-sesame'")
        wait_for(lambda: floor.count("tables_source WHERE mqtt_fault LIKE '%refused the connection%'"))
        floor.publish(meanwhile := clean())
        set_source("mqtt_password = 'open-sesame'")
        floor.outcome_of(meanwhile)
        wait_for(lambda: not floor.count("rounds_blackjackoutcome WHERE due"))

        set_source("mqtt_outcome_topic = 'forbidden/{table}'")
        wait_for(lambda: floor.logged("Sending SUBACK to cutcard") == 3)
        floor.publish(clean())
        refused = "code = 'OUTCOME_REFUSED' AND message LIKE '%Not authorized%'"
        wait_for(lambda: floor.count(f"tables_incident WHERE {refused}"))
        assert floor.count("rounds_blackjackoutcome WHERE due") == 1

        set_source("mqtt_certificate = '', mqtt_key = ''")
        wait_for(lambda: floor.count("tables_source WHERE mqtt_fault LIKE '%certificate%'"))
        assert not floor.count("tables_incident WHERE code = 'BROKER_SESSION_LOST'")
    for secret in ("sesame", identity.private_key_pem.bytes().decode().splitlines()[1]):
        assert secret not in floor.consumer.log


@pytest.mark.usefixtures("mosquitto")
def test_an_outcome_too_large_for_the_broker_is_an_incident_and_holds_up_no_other(embedded):
    with Mosquitto("allow_anonymous true\nmax_packet_size 2048") as broker:
        floor = Floor(embedded, broker)
        large = round_of(*[seat(*[hand("2H 2S 2D 2C")] * 4)] * 7)
        headers = {"Authorization": f"Bearer {floor.token}"}
        embedded.web.http.post("/ingest/v1/blackjack/BJ1", json=large, headers=headers)
        wait_for(lambda: floor.count("rounds_blackjackoutcome WHERE due"))
        floor.publish(later := clean())
        floor.outcome_of(later)
        assert floor.count(
            f"tables_incident WHERE code = 'OUTCOME_REFUSED' AND message LIKE '%{large['id']}%'"
        )
        wait_for(lambda: floor.count("rounds_blackjackoutcome WHERE due") == 1)


@pytest.fixture
def consumer(transactional_db, monkeypatch):
    """`consumer(broker)` adds a source, which a consumer in this process reads. Its waits are short."""
    monkeypatch.setattr(mqtt, "RETRY_S", 0.05)
    monkeypatch.setattr(mqtt, "SOURCES_EVERY_S", 0.05)
    monkeypatch.setattr(mqtt, "INCIDENT_AFTER_S", 0.5)
    stop = threading.Event()
    thread = threading.Thread(target=lambda: (mqtt.consume(stop), connections.close_all()))
    thread.start()
    yield lambda broker, name="casino": Source.objects.create(name=name, mqtt_url=broker.url())
    stop.set()
    thread.join()


def open_incidents():
    tasks.watch()
    return dict(Incident.objects.filter(resolved_at=None).values_list("code", "message"))


def connected():
    return Source.objects.filter(mqtt_state="connected").count()


@pytest.mark.postgres
def test_a_session_that_keeps_failing_after_it_subscribes_is_an_incident(mosquitto, consumer, monkeypatch):
    monkeypatch.setattr(Outbox, "next", Mock(side_effect=ZeroDivisionError))
    consumer(mosquitto)
    assert "keeps failing" in wait_for(lambda: open_incidents().get("BROKER_UNAVAILABLE"))


@pytest.mark.postgres
def test_an_outage_clears_itself_and_a_session_that_the_broker_lost_does_not(mosquitto, consumer):
    consumer(mosquitto)
    wait_for(connected)
    for loses_sessions, left in [(False, []), (True, ["BROKER_SESSION_LOST"])]:
        mosquitto.stop()
        wait_for(lambda: "BROKER_UNAVAILABLE" in open_incidents())
        if loses_sessions:
            (mosquitto.folder / "mosquitto.db").unlink()
        mosquitto.start()
        wait_for(connected)
        assert list(open_incidents()) == left


@pytest.mark.postgres
@pytest.mark.usefixtures("mosquitto")
def test_a_subscription_that_is_not_granted_is_an_incident_until_the_source_is_retired(consumer):
    with Mosquitto("allow_anonymous true\nmax_qos 0") as broker:
        source = consumer(broker)
        assert "did not grant QoS 1" in wait_for(lambda: open_incidents().get("BROKER_UNAVAILABLE"))
        retirement.retire(source, act=Act(None, timezone.now()))
        wait_for(lambda: "mqtt" not in [thread.name for thread in threading.enumerate()])
    assert open_incidents() == {}


@pytest.mark.postgres
def test_a_round_that_two_sources_receive_is_an_incident(mosquitto, consumer):
    for name in ("casino", "twin"):
        consumer(mosquitto, name)
    wait_for(lambda: connected() == 2)
    publish.single(ROUNDS, encode(clean()), qos=1, hostname="127.0.0.1", port=mosquitto.port)
    assert "counts twice" in wait_for(lambda: open_incidents().get("ROUND_RECEIVED_TWICE"))


@pytest.mark.postgres
def test_a_connection_works_on_a_descriptor_above_1023(mosquitto, consumer):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        while stack.enter_context(open(os.devnull)).fileno() < 1100:
            pass
        consumer(mosquitto)
        wait_for(connected)

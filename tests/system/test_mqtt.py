"""Real Cutcard processes and a real Mosquitto."""

import json
import queue
import sqlite3
import subprocess
import threading
from contextlib import closing
from unittest.mock import Mock

import psycopg
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from rounds.blackjack import mqtt
from rounds.blackjack.mqtt_outbox import Outbox
from tables.models import Source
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


@pytest.mark.usefixtures("mosquitto")
def test_a_broker_with_tls_and_a_password_and_then_a_wrong_one(embedded):
    broker = Mosquitto("password_file passwords\ncertfile cert.pem\nkeyfile key.pem")
    for command in (
        "mosquitto_passwd -b -c passwords eye open-sesame",
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=broker"
        " -addext subjectAltName=IP:127.0.0.1",
    ):
        subprocess.run(command.split(), check=True, capture_output=True, **broker.popen_options)
    authority = str(broker.folder / "cert.pem")

    def sign_in(client):
        client.tls_set(authority)
        client.username_pw_set("eye", "open-sesame")

    with broker:
        url = f"mqtts://eye:open-sesame@127.0.0.1:{broker.port}"
        floor = Floor(embedded, broker, "--mqtt", url, "--mqtt-ca", authority, client=sign_in)
        with floor.database() as database:
            database.execute("UPDATE tables_source SET mqtt_password = 'shut-sesame'")
        wait_for(lambda: floor.count("tables_incident WHERE code = 'BROKER_UNAVAILABLE'"))
    assert "refused the connection" in embedded.web.log
    assert "sesame" not in embedded.web.log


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


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_a_session_that_keeps_failing_after_it_subscribes_is_an_incident(mosquitto, monkeypatch):
    monkeypatch.setattr(mqtt, "INCIDENT_AFTER_S", 1.5)
    monkeypatch.setattr(Outbox, "next", Mock(side_effect=ZeroDivisionError))
    source = Source.objects.create(name="casino", mqtt_url=mosquitto.url())
    stop = threading.Event()
    monkeypatch.setattr(mqtt.incidents, "report", report := Mock(side_effect=lambda *_, **__: stop.set()))
    mqtt.consume(stop)
    assert (report.call_args.args[0], report.call_args.kwargs["about"]) == ("BROKER_UNAVAILABLE", source)

"""Receives blackjack rounds and publishes outcomes over MQTT, in one session for each source with a broker.

After any fault, the session disconnects and connects again. The broker then redelivers every message that we
have not acked, and the database still has every outcome that the broker has not acked.
"""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from django.db import InterfaceError, OperationalError, close_old_connections, connections
from django.utils import timezone
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from common import counters
from common.outages import first_line, log_outage
from rounds.blackjack import inbox
from rounds.blackjack.mqtt_outbox import Outbox
from tables import brokers, incidents
from tables.models import Source

logger = logging.getLogger("rounds.vision.mqtt")  # the released name

AT_LEAST_ONCE = 1
KEEPALIVE_S = 10
SOURCES_EVERY_S = 0.5
OUTBOX_EVERY_S = 0.1
RETRY_S = 1
#: A shorter outage, such as a restart, is not an incident. A connection must last this long to end an outage.
INCIDENT_AFTER_S = 10


class BrokerFault(Exception):
    pass


class Running(NamedTuple):
    settings: tuple[str, ...]
    thread: threading.Thread
    stop: threading.Event


def consume(stop: threading.Event, each_turn: Callable[[], None] = lambda: None) -> None:
    """Start and stop sessions to match the sources' settings, until `stop` is set."""
    sessions: dict[int, Running] = {}
    try:
        while not stop.is_set():
            try:
                _sync_sessions(sessions)
            except (OperationalError, InterfaceError) as error:
                log_outage(logger, error)
                stop.wait(RETRY_S)
            close_old_connections()
            counters.count("mqtt_turns")
            each_turn()
            stop.wait(SOURCES_EVERY_S)
    finally:
        for session in sessions.values():
            session.stop.set()
        for session in sessions.values():
            session.thread.join()


def _sync_sessions(sessions: dict[int, Running]) -> None:
    sources = Source.objects.exclude(mqtt_url="").in_bulk()
    for pk, session in list(sessions.items()):
        if pk not in sources or _settings(sources[pk]) != session.settings:
            session.stop.set()
        # The old thread must end before a new one starts: a broker allows one connection per client id.
        if not session.thread.is_alive():
            del sessions[pk]
    for pk in sources.keys() - sessions.keys():
        stop = threading.Event()
        thread = threading.Thread(target=_stay_connected, args=(sources[pk], stop), name="mqtt", daemon=True)
        sessions[pk] = Running(_settings(sources[pk]), thread, stop)
        thread.start()


def _settings(source: Source) -> tuple[str, ...]:
    login = (source.mqtt_url, source.mqtt_username, source.mqtt_password, source.mqtt_ca)
    return (*login, source.mqtt_round_topic, source.mqtt_outcome_topic)


def _stay_connected(source: Source, stop: threading.Event) -> None:
    about = {"source": source.name}
    outbox = Outbox(source)
    outage = Outage(source)
    while not stop.is_set():
        try:
            if fault := _run_until_fault(Connection(source, outbox, on_steady=outage.end), stop):
                outage.note(fault)
        except (OperationalError, InterfaceError) as error:
            logger.warning("Rounds wait at the broker for the database: %s", first_line(error), extra=about)
        finally:
            connections.close_all()
        stop.wait(RETRY_S)


def _run_until_fault(connection: "Connection", stop: threading.Event) -> str | None:
    try:
        connection.run(stop)
    except (OperationalError, InterfaceError):
        raise
    except (BrokerFault, OSError) as fault:
        return str(fault) or "no answer"
    except Exception:
        logger.exception("The MQTT session failed.", extra={"source": connection.source.name})
        return "Cutcard's session keeps failing, and its log says why"
    return None


class Outage:
    """A series of failed connections, which becomes an incident if it lasts."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.since: float | None = None
        self.reported = False

    def note(self, fault: str) -> None:
        source = self.source
        if self.since is None:
            logger.warning("The MQTT broker is unavailable: %s", fault, extra={"source": source.name})
            self.since = time.monotonic()
        if not self.reported and time.monotonic() - self.since >= INCIDENT_AFTER_S:
            text = f"Blackjack rounds are not being received from {source.mqtt_url}: {fault}."
            incidents.report("BROKER_UNAVAILABLE", text, about=source, now=timezone.now())
            self.reported = True

    def end(self) -> None:
        self.since = None
        self.reported = False


class Connection:
    """One connection to a source's broker. It is never reused: packet ids are valid only within it."""

    def __init__(self, source: Source, outbox: Outbox, *, on_steady: Callable[[], None]) -> None:
        self.source = source
        self.outbox = outbox
        self.on_steady = on_steady
        self.subscribed_at: float | None = None
        #: Outcomes that were published, by packet id; and those that the broker has since acked.
        self.unacked: dict[int, int] = {}
        self.acked: list[int] = []
        self.client = Client(
            CallbackAPIVersion.VERSION2,
            source.mqtt_client_id,
            clean_session=False,
            manual_ack=True,
            reconnect_on_failure=False,
        )
        self.client.on_connect = self.on_connect
        self.client.on_subscribe = self.on_subscribe
        self.client.on_message = self.on_message
        self.client.on_publish = self.on_publish

    def run(self, stop: threading.Event) -> None:
        self.connect()
        try:
            outbox_due = 0.0
            while not stop.is_set():
                if self.client.loop(OUTBOX_EVERY_S):
                    self.note_acked()
                    self.outbox.note_disconnect(self.unacked.values(), now=timezone.now())
                    raise BrokerFault("the connection was lost")
                if self.subscribed_at and time.monotonic() >= outbox_due:
                    if time.monotonic() - self.subscribed_at >= INCIDENT_AFTER_S:
                        self.on_steady()
                    self.note_acked()
                    self.publish()
                    close_old_connections()
                    outbox_due = time.monotonic() + OUTBOX_EVERY_S
            self.note_acked()
        finally:
            self.client.disconnect()

    def connect(self) -> None:
        source = self.source
        source.refresh_from_db(fields=["mqtt_subscriptions"])
        if source.mqtt_round_topic not in source.mqtt_subscriptions:
            source.mqtt_subscriptions = [source.mqtt_round_topic, *source.mqtt_subscriptions]
            source.save(update_fields=["mqtt_subscriptions"])
        close_old_connections()  # do not keep a pooled database connection while waiting for the broker
        address = brokers.address(source.mqtt_url)
        if address.tls:
            self.client.tls_set_context(brokers.tls_context(source.mqtt_ca))
        if source.mqtt_username:
            self.client.username_pw_set(source.mqtt_username, source.mqtt_password or None)
        self.client.connect(address.host, address.port, KEEPALIVE_S)

    def on_connect(self, client: Client, _: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            raise BrokerFault(f"it refused the connection ({reason})")
        current = self.source.mqtt_round_topic
        client.subscribe(brokers.topic(current, "+"), AT_LEAST_ONCE)
        if former := [brokers.topic(each, "+") for each in self.source.mqtt_subscriptions if each != current]:
            client.unsubscribe(former)

    def on_subscribe(
        self, client: Client, _: Any, mid: int, granted: list[ReasonCode], properties: Any
    ) -> None:
        if granted[0].value != AT_LEAST_ONCE:
            raise BrokerFault(f"it did not grant QoS 1 on {self.source.mqtt_round_topic} ({granted[0]})")
        self.subscribed_at = time.monotonic()
        logger.info("Subscribed to %s.", self.source.mqtt_round_topic, extra={"source": self.source.name})

    def on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        patterns = [self.source.mqtt_round_topic, *self.source.mqtt_subscriptions]
        table = next(filter(None, (brokers.table_in(message.topic, each) for each in patterns)), "")
        inbox.receive(self.source, table, bytes(message.payload), now=timezone.now())
        client.ack(message.mid, message.qos)

    def publish(self) -> None:
        for pk, table, body in self.outbox.next(self.unacked.values(), now=timezone.now()):
            topic = brokers.topic(self.source.mqtt_outcome_topic, table)
            self.unacked[self.client.publish(topic, body, AT_LEAST_ONCE).mid] = pk

    def on_publish(self, client: Client, _: Any, mid: int, reason: ReasonCode, properties: Any) -> None:
        self.acked.append(self.unacked.pop(mid))

    def note_acked(self) -> None:
        if self.acked:
            self.outbox.note_acked(self.acked, now=timezone.now())
            self.acked = []

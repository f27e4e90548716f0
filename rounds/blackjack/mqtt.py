"""Receives blackjack rounds and publishes outcomes over MQTT, in one session for each source with a broker.

After any fault, the session disconnects and connects again. The broker then redelivers every message that we
have not acked, and the database still has every outcome that the broker has not acked.
"""

import logging
import selectors
import ssl
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple
from uuid import UUID

from django.db import DatabaseError, OperationalError, close_old_connections, connections
from django.utils import timezone
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from common import counters
from common.encryption import UnreadableSecret, reveal
from common.outages import first_line, log_outage
from common.phrases import columns, name_of
from rounds.blackjack import inbox, phrases
from rounds.blackjack.mqtt_outbox import Outbox
from rounds.models import VisionMessage
from tables import brokers, incidents, outbound_pause
from tables.models import Source
from tables.models.sources import BrokerState
from tables.phrases import BROKER_PAUSED
from tables.source_health import CHECK_IN_EVERY

logger = logging.getLogger("rounds.vision.mqtt")  # the released name

AT_LEAST_ONCE = 1
KEEPALIVE_S = 10
#: As a session's expiry interval in MQTT 5. Without one, the session would end with its connection.
NEVER_EXPIRES = 0xFFFFFFFF
SOURCES_EVERY_S = 0.5
OUTBOX_EVERY_S = 0.1
RETRY_S = 1
#: A shorter outage, such as a restart, is not an incident. A connection must last this long to end an outage.
INCIDENT_AFTER_S = 10
#: In TLS 1.3 a broker refuses a client certificate only after the handshake, and paho does not say why.
HUNG_UP = phrases.HUNG_UP()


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
            except DatabaseError as error:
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
    sources = Source.objects.filter(retired_at=None).exclude(mqtt_url="").in_bulk()
    now = timezone.now()
    due = [
        pk
        for pk, each in sources.items()
        if not each.mqtt_checked_at or now - each.mqtt_checked_at >= CHECK_IN_EVERY
    ]
    # One at a time, so that this never holds a source's row while it waits for another's.
    for pk in due:
        Source.objects.filter(pk=pk).update(mqtt_checked_at=now)
    # Asked after the sources are read, so that a restore cannot come between the two unseen.
    if sources and outbound_pause.is_paused():
        for each in sources.values():
            if each.mqtt_fault != BROKER_PAUSED():
                _record(each, BrokerState.UNAVAILABLE, BROKER_PAUSED())
        sources = {}
    for pk, session in list(sessions.items()):
        # An edit marks the source as stopped, even if it is undone before we see it.
        source = sources.get(pk)
        if not source or _settings(source) != session.settings or source.mqtt_state == BrokerState.STOPPED:
            session.stop.set()
        # The old thread must end before a new one starts: a broker allows one connection per client id.
        if not session.thread.is_alive():
            del sessions[pk]
    for pk in sources.keys() - sessions.keys():
        _record(sources[pk], BrokerState.CONNECTING)
        stop = threading.Event()
        thread = threading.Thread(target=_stay_connected, args=(sources[pk], stop), name="mqtt", daemon=True)
        sessions[pk] = Running(_settings(sources[pk]), thread, stop)
        thread.start()


def _settings(source: Source) -> tuple[str, ...]:
    login = (source.mqtt_url, source.mqtt_username, source.mqtt_password, source.mqtt_ca)
    identity = (source.mqtt_certificate, source.mqtt_key, str(source.mqtt_5))
    return (*login, *identity, source.mqtt_round_topic, source.mqtt_outcome_topic)


def _record(source: Source, state: BrokerState, fault: str = "") -> None:
    """Store the state of a source's connection, from which the board and the incidents learn it."""
    Source.objects.filter(pk=source.pk).update(mqtt_state=state, **columns("mqtt_fault", fault))


def _stay_connected(source: Source, stop: threading.Event) -> None:
    about = {"source": source.name}
    outbox = Outbox(source)
    outage = Outage(source)
    while not stop.is_set():
        try:
            if fault := _run_until_fault(Connection(source, outbox, on_steady=outage.end), stop):
                outage.note(fault)
        except DatabaseError as error:
            logger.warning("Rounds wait at the broker for the database: %s", first_line(error), extra=about)
        finally:
            connections.close_all()
        stop.wait(RETRY_S)


def _run_until_fault(connection: "Connection", stop: threading.Event) -> str | None:
    try:
        connection.run(stop)
    except OperationalError:
        raise
    except BrokerFault as fault:
        return name_of(fault.args[0])
    except UnreadableSecret as error:
        return error.fault
    except OSError as error:
        return str(error) or phrases.NO_ANSWER()
    except Exception:
        logger.exception("The MQTT session failed.", extra={"source": connection.source.name})
        return phrases.SESSION_FAILS()
    return None


def _report_copy(source: Source, round_id: UUID) -> None:
    """Report a round that another source has too. Two names for one broker can be told only in this way."""
    copies = VisionMessage.objects.filter(uuid=round_id, kind=VisionMessage.Kind.ROUND).exclude(source=source)
    if other := copies.values_list("source__name", flat=True).first():
        text = phrases.RECEIVED_TWICE(round=round_id, other=other)
        incidents.report("ROUND_RECEIVED_TWICE", text, about=source, now=timezone.now())


class Outage:
    """A series of failed connections, which becomes an incident if it lasts."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.since: float | None = None

    def note(self, fault: str) -> None:
        source = self.source
        if self.since is None:
            logger.warning("The MQTT broker is unavailable: %s", fault, extra={"source": source.name})
            self.since = time.monotonic()
        has_lasted = time.monotonic() - self.since >= INCIDENT_AFTER_S
        _record(source, BrokerState.UNAVAILABLE if has_lasted else BrokerState.CONNECTING, fault)

    def end(self) -> None:
        if self.since is not None:
            _record(self.source, BrokerState.CONNECTED)
            self.since = None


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
            clean_session=None if source.mqtt_5 else False,
            protocol=MQTTProtocolVersion.MQTTv5 if source.mqtt_5 else MQTTProtocolVersion.MQTTv311,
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
                if not self.exchange():
                    self.note_acked()
                    self.outbox.note_disconnect(self.unacked.values(), now=timezone.now())
                    raise BrokerFault(phrases.CONNECTION_LOST() if self.subscribed_at else HUNG_UP)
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

    def exchange(self) -> bool:
        """Wait briefly for the broker, then read and write. Return False if the connection has ended.

        It stands in for paho's `loop`, whose `select` cannot watch a descriptor from 1024 up.
        """
        client = self.client
        if (sock := client.socket()) is None:
            return False
        # TLS can hold bytes that it has already taken from the socket.
        if not (isinstance(sock, ssl.SSLSocket) and sock.pending()):
            with selectors.PollSelector() as selector:
                selector.register(sock, selectors.EVENT_READ | selectors.EVENT_WRITE * client.want_write())
                selector.select(OUTBOX_EVERY_S)
        return not (client.loop_read() or client.loop_write() or client.loop_misc())

    def connect(self) -> None:
        source = self.source
        source.refresh_from_db(fields=["mqtt_subscriptions", "mqtt_session_url"])
        if source.mqtt_round_topic not in source.mqtt_subscriptions:
            source.mqtt_subscriptions = [source.mqtt_round_topic, *source.mqtt_subscriptions]
            source.save(update_fields=["mqtt_subscriptions"])
        close_old_connections()  # do not keep a pooled database connection while waiting for the broker
        address = brokers.address(source.mqtt_url)
        if address.tls:
            self.client.tls_set_context(
                brokers.tls_context(source.mqtt_ca, source.mqtt_certificate, reveal(source.mqtt_key))
            )
        if source.mqtt_username:
            self.client.username_pw_set(source.mqtt_username, reveal(source.mqtt_password) or None)
        if source.mqtt_5:
            session = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            session.SessionExpiryInterval = NEVER_EXPIRES
            self.client.connect(
                address.host, address.port, KEEPALIVE_S, clean_start=False, properties=session
            )
        else:
            self.client.connect(address.host, address.port, KEEPALIVE_S)

    def on_connect(self, client: Client, _: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            raise BrokerFault(phrases.CONNECTION_REFUSED(reason=reason))
        source = self.source
        if not flags.session_present and brokers.same_broker(source.mqtt_url, source.mqtt_session_url):
            text = phrases.SESSION_LOST(url=source.mqtt_url)
            incidents.report("BROKER_SESSION_LOST", text, about=source, now=timezone.now())
        current = source.mqtt_round_topic
        client.subscribe(brokers.topic(current, "+"), AT_LEAST_ONCE)
        if former := [brokers.topic(each, "+") for each in self.source.mqtt_subscriptions if each != current]:
            client.unsubscribe(former)

    def on_subscribe(
        self, client: Client, _: Any, mid: int, granted: list[ReasonCode], properties: Any
    ) -> None:
        if granted[0].is_failure:
            raise BrokerFault(phrases.SUBSCRIPTION_REFUSED(topic=self.source.mqtt_round_topic))
        if granted[0].value != AT_LEAST_ONCE:
            raise BrokerFault(phrases.QOS_REFUSED(topic=self.source.mqtt_round_topic, granted=granted[0]))
        stored = Source.objects.filter(pk=self.source.pk)
        stored.update(mqtt_session_url=self.source.mqtt_url)
        # A long outage ends only once the connection has lasted.
        stored.filter(mqtt_state=BrokerState.CONNECTING).update(
            mqtt_state=BrokerState.CONNECTED, **columns("mqtt_fault", "")
        )
        self.subscribed_at = time.monotonic()
        logger.info("Subscribed to %s.", self.source.mqtt_round_topic, extra={"source": self.source.name})

    def on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        patterns = [self.source.mqtt_round_topic, *self.source.mqtt_subscriptions]
        table = next(filter(None, (brokers.table_in(message.topic, each) for each in patterns)), "")
        ack = inbox.receive(self.source, table, bytes(message.payload), now=timezone.now())
        client.ack(message.mid, message.qos)
        if ack.id and ack.status == "accepted":
            _report_copy(self.source, ack.id)

    def publish(self) -> None:
        for pk, table, body in self.outbox.next(self.unacked.values(), now=timezone.now()):
            topic = brokers.topic(self.source.mqtt_outcome_topic, table)
            self.unacked[self.client.publish(topic, body, AT_LEAST_ONCE).mid] = pk

    def on_publish(self, client: Client, _: Any, mid: int, reason: ReasonCode, properties: Any) -> None:
        pk = self.unacked.pop(mid)
        if reason.is_failure:
            self.outbox.note_refused(pk, phrases.ANSWERS(reason=reason), now=timezone.now())
        else:
            self.acked.append(pk)

    def note_acked(self) -> None:
        if self.acked:
            self.outbox.note_acked(self.acked, now=timezone.now())
            self.acked = []

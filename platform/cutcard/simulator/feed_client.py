"""Sends scripts' events to a server's feed over HTTP, in real time, and retries until each is acked."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from threading import Event as Flag
from typing import TypeVar

import httpx
import msgspec

from common import outbound
from common.times import iso_time
from cutcard.simulator.script import Script
from cutcard.simulator.steps import Event
from cutcard.simulator.stream import Ack, FeedError, Stream

T = TypeVar("T")

HEARTBEAT_SECONDS = 2.0
RETRY_SECONDS = 0.5
TIMEOUT_SECONDS = 10.0
#: How long a stopped run goes on trying to cancel its rounds.
SHUTDOWN_SECONDS = 2.0
#: A table waits while this many of its events are unacked.
BACKLOG = 100
#: The most events that a request takes from one table, and the count at which it takes no more tables.
#: Twice this is still under the feed's limit of 500.
BATCH = 200


class Unavailable(FeedError):
    """The server did not accept the request, but a retry may succeed."""


class _KnownStream(msgspec.Struct, rename="camel"):
    table: str
    last_seq: int


class _Streams(msgspec.Struct):
    streams: list[_KnownStream]


class _Acks(msgspec.Struct):
    acks: list[Ack]


class _Problem(msgspec.Struct):
    detail: str


class _Table:
    """A script, and how far it has been played."""

    def __init__(self, script: Script, last_seq: int) -> None:
        self.name = script.table
        self.stream = Stream(table=script.table, game=script.game.name, last_seq=last_seq)
        # The clock alone would repeat in a quick restart, and the counter alone after an admin resets it.
        self._steps = script.steps(run=f"{datetime.now(UTC):%y%m%d-%H%M%S}.{last_seq}")
        self._next_step()

    @property
    def finished(self) -> bool:
        return self._step is None and not self.stream.unacked

    def play(self) -> None:
        while self._step and self.due <= time.monotonic() and len(self.stream.unacked) < BACKLOG:
            self.stream.add(self._step, datetime.now(UTC))
            self._next_step()

    def _next_step(self) -> None:
        self._step = next(self._steps, None)
        self.due = time.monotonic() + self._step.wait if self._step else float("inf")


class FeedClient:
    """A client of the feed's HTTP endpoints.

    `on_ack` is called with every event and its ack. `on_trouble` is called with a message when the server
    becomes unavailable, and when it is back.
    """

    def __init__(
        self,
        url: str,
        token: str,
        *,
        on_ack: Callable[[Event, Ack], None] = lambda event, ack: None,
        on_trouble: Callable[[str], None] = lambda message: None,
        transport: httpx.BaseTransport | None = None,
        retry_seconds: float = RETRY_SECONDS,
        shutdown_seconds: float = SHUTDOWN_SECONDS,
    ) -> None:
        self._url = url.strip().rstrip("/")
        self._token = token.strip()
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise FeedError("That is not a source token. `cutcard addsource` prints one.")
        self._on_ack = on_ack
        self._on_trouble = on_trouble
        self._transport = transport
        self._retry_seconds = retry_seconds
        self._shutdown_seconds = shutdown_seconds
        self._heartbeat_due = 0.0
        self._unavailable = False

    def run(self, scripts: Sequence[Script], stop: Flag | None = None) -> None:
        """Play the scripts until they end or `stop` is set. Raises FeedError if the first call fails."""
        stop = stop or Flag()
        with self.connect() as client:
            known = self.streams(client)
            tables = deque(_Table(script, known.get(script.table, 0)) for script in scripts)
            self._play(client, tables, stop)
            self._shut_down(client, tables)

    def connect(self) -> httpx.Client:
        headers = {"Authorization": f"Bearer {self._token}"}
        return httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS, transport=self._transport)

    def streams(self, client: httpx.Client) -> dict[str, int]:
        """Return the last seq of each table that the server knows."""
        return {each.table: each.last_seq for each in self._call(client, "streams", _Streams).streams}

    def post_with_retries(
        self, client: httpx.Client, path: str, answer: type[T], body: object, stop: Flag
    ) -> T | None:
        """Post until the server responds, and return the response, or None if `stop` is set first."""
        while not stop.is_set():
            try:
                answered = self._call(client, path, answer, body)
            except Unavailable as error:
                self._wait_to_retry(error, stop)
            else:
                self._note_available()
                return answered
        return None

    def _wait_to_retry(self, error: Unavailable, stop: Flag) -> None:
        if not self._unavailable:
            self._on_trouble(f"{error} Retrying.")
        self._unavailable = True
        stop.wait(self._retry_seconds)

    def _note_available(self) -> None:
        if self._unavailable:
            self._on_trouble("The server is back.")
        self._unavailable = False

    def _play(self, client: httpx.Client, tables: deque[_Table], stop: Flag) -> None:
        while not stop.is_set() and not all(table.finished for table in tables):
            for table in tables:
                table.play()
            try:
                self._heartbeat(client)
                sent = self._send(client, tables)
            except Unavailable as error:
                self._wait_to_retry(error, stop)
                continue
            self._note_available()
            if not sent:
                stop.wait(min(self._heartbeat_due, *(table.due for table in tables)) - time.monotonic())

    def _shut_down(self, client: httpx.Client, tables: deque[_Table]) -> None:
        deadline = time.monotonic() + self._shutdown_seconds
        while time.monotonic() < deadline:
            with suppress(Unavailable):
                self._cancel_rounds(client, tables)
                return
            time.sleep(self._retry_seconds)
        self._on_trouble("Left without an answer: a round may still be in play.")

    def _cancel_rounds(self, client: httpx.Client, tables: deque[_Table]) -> None:
        while self._send(client, tables):
            pass
        for table in tables:
            table.stream.abandon_round(datetime.now(UTC))
        while self._send(client, tables):
            pass

    def _heartbeat(self, client: httpx.Client) -> None:
        if time.monotonic() >= self._heartbeat_due:
            self._call(client, "heartbeat", dict, {"ts": iso_time(datetime.now(UTC))})
            self._heartbeat_due = time.monotonic() + HEARTBEAT_SECONDS

    def _send(self, client: httpx.Client, tables: deque[_Table]) -> bool:
        """Send one batch of events, or return False if there are none. The tables take turns to go first."""
        batch: list[Event] = []
        for _ in range(len(tables)):
            batch += tables[0].stream.outgoing()[:BATCH]
            tables.rotate(-1)
            if len(batch) >= BATCH:
                break
        if not batch:
            return False
        acks = self._call(client, "events", _Acks, batch).acks
        if len(acks) != len(batch):
            raise FeedError(f"The server answered {len(batch)} events with {len(acks)} acks.")
        for event, ack in zip(batch, acks, strict=True):
            self._on_ack(event, ack)
        for table in tables:
            table.stream.acknowledge(ack for ack in acks if ack.table == table.name)
        return True

    def _call(self, client: httpx.Client, path: str, answer: type[T], body: object = None) -> T:
        url = f"{self._url}/ingest/v1/{path}"
        try:
            response = outbound.call(partial(_exchange, client, url, body), within_s=TIMEOUT_SECONDS)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise FeedError(f"{self._url} is not a URL such as http://127.0.0.1:8000.") from None
        except (httpx.RequestError, TimeoutError) as error:
            raise Unavailable(
                f"Cannot reach {self._url}: {str(error).rstrip('.') or 'no answer'}."
            ) from error

        refusal = f"{url} answered {response.status_code} {response.reason_phrase}."
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise FeedError(f"{self._url} refused the token. `cutcard addsource` prints one.")
        if response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise Unavailable(refusal)
        if not response.is_success:
            with suppress(msgspec.DecodeError):
                refusal += f" {msgspec.json.decode(response.content, type=_Problem).detail}"
            raise FeedError(refusal)
        try:
            return msgspec.json.decode(response.content, type=answer)
        except msgspec.DecodeError as error:
            raise FeedError(f"{url} does not answer as Cutcard's feed does.") from error


def _exchange(client: httpx.Client, url: str, body: object, sockets: outbound.Sockets) -> httpx.Response:
    method = "GET" if body is None else "POST"
    with client.stream(method, url, json=body, extensions={"trace": sockets.trace}) as response:
        if stream := response.extensions.get("network_stream"):  # a kept connection was not traced
            sockets.add(stream.get_extra_info("socket"))
        response.read()
        return response

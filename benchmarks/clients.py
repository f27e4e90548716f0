"""HTTP and WebSocket clients that are kept light, since they share the machine with what they measure."""

import asyncio
import json
import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import quantiles
from typing import Any, Self, cast

from benchmarks.report import require


def get(path: str, token: str) -> bytes:
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n".encode()


def post(path: str, token: str, body: object, key: str = "-") -> bytes:
    payload = json.dumps(body)
    return (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        f"Idempotency-Key: {key}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(payload)}\r\n\r\n{payload}"
    ).encode()


@dataclass
class Connection:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    @classmethod
    async def open(cls, port: int) -> Self:
        return cls(*await asyncio.open_connection("127.0.0.1", port))

    async def exchange(self, request: bytes) -> tuple[int, bytes]:
        """Send a request, and return the response's status and body."""
        self.writer.write(request)
        head = await self.reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"(?i)content-length: (\d+)", head)
        return int(head[9:12]), await self.reader.readexactly(int(length[1])) if length else b""

    async def call(self, request: bytes) -> bytes:
        """Send a request and return the response's body. The request must succeed."""
        status, body = await self.exchange(request)
        require(status < 300 and b'"rejected"' not in body, f"a call got {status} {body!r:.600}")
        return body


async def call(port: int, request: bytes) -> bytes:
    connection = await Connection.open(port)
    try:
        return await connection.call(request)
    finally:
        connection.writer.close()


@dataclass
class Load:
    seconds: float
    latencies_s: list[float]

    @classmethod
    def total(cls, loads: Sequence[Self]) -> Self:
        return cls(sum(load.seconds for load in loads), [each for load in loads for each in load.latencies_s])

    @property
    def rate(self) -> float:
        return len(self.latencies_s) / self.seconds


async def load(port: int, per_connection: Sequence[Iterable[bytes]]) -> Load:
    """Send each sequence of requests on its own connection, one request at a time, and time them."""
    latencies_s = []

    async def send(requests: Iterable[bytes]) -> None:
        connection = await Connection.open(port)
        for request in requests:
            sent = time.perf_counter()
            await connection.call(request)
            latencies_s.append(time.perf_counter() - sent)
        connection.writer.close()

    started = time.perf_counter()
    await asyncio.gather(*map(send, per_connection))
    return Load(time.perf_counter() - started, latencies_s)


async def paced(port: int, requests: Sequence[bytes], per_second: float) -> list[tuple[int, float]]:
    """Send requests at a steady rate, however slow the answers. Return each one's status and seconds.

    The seconds run from when the request was due, so a stall counts against every request that it delays.
    """
    idle: list[Connection] = []
    started = time.perf_counter()

    async def send(number: int, request: bytes) -> tuple[int, float]:
        due = started + number / per_second
        await asyncio.sleep(due - time.perf_counter())
        connection = idle.pop(0) if idle else await Connection.open(port)
        status, _ = await connection.exchange(request)
        idle.append(connection)
        return status, time.perf_counter() - due

    answers = await asyncio.gather(*(send(*each) for each in enumerate(requests)))
    for connection in idle:
        connection.writer.close()
    return answers


def p99(values: Sequence[float]) -> float:
    return quantiles(values, n=100, method="inclusive")[-1]


async def until(condition: Callable[[], object], what: str, *, every_s: float = 0.005) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        await asyncio.sleep(every_s)


class Socket(asyncio.Protocol):
    """A minimal WebSocket client (RFC 6455): it sends only short frames, and reads only unfragmented ones."""

    TEXT, PING, PONG = 1, 9, 10

    def __init__(self, on_message: Callable[[bytes], None]) -> None:
        self.on_message = on_message
        self.buffer = b""
        self.upgraded = asyncio.Event()

    @classmethod
    async def open(cls, port: int, on_message: Callable[[bytes], None], *greetings: dict[str, Any]) -> Self:
        _, self = await asyncio.get_running_loop().create_connection(
            lambda: cls(on_message), "127.0.0.1", port
        )
        self.transport.write(
            b"GET /ws/v1/live HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
        )
        await self.upgraded.wait()
        for greeting in greetings:
            self.send(cls.TEXT, json.dumps(greeting).encode())
        return self

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def send(self, opcode: int, payload: bytes) -> None:
        assert len(payload) < 126
        self.transport.write(bytes([0x80 | opcode, 0x80 | len(payload), 0, 0, 0, 0]) + payload)

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        if not self.upgraded.is_set():
            if b"\r\n\r\n" not in self.buffer:
                return
            self.buffer = self.buffer.partition(b"\r\n\r\n")[2]
            self.upgraded.set()
        while len(self.buffer) >= 2:
            start = {126: 4, 127: 10}.get(self.buffer[1], 2)
            end = start + (int.from_bytes(self.buffer[2:start]) if start > 2 else self.buffer[1])
            if len(self.buffer) < end:
                return
            opcode, payload, self.buffer = self.buffer[0] & 0xF, self.buffer[start:end], self.buffer[end:]
            if opcode == self.TEXT:
                self.on_message(payload)
            elif opcode == self.PING:
                self.send(self.PONG, payload)

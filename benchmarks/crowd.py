"""A crowd that sends slips whatever the answers. It has its own process, so that it delays no timing."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

import uvloop


@dataclass
class Answers:
    statuses: Counter[int] = field(default_factory=Counter)
    #: By `time.monotonic`, which all processes share.
    started: float = 0
    last_sent: float = 0
    ended: float = 0


class Crowd:
    def __init__(self, port: int, expected: int) -> None:
        self.port = port
        self.expected = expected
        self.answers = Answers()
        self.idle: list[Caller] = []
        self.done = asyncio.Event()

    async def connect(self) -> "Caller":
        loop = asyncio.get_running_loop()
        return (await loop.create_connection(lambda: Caller(self), "127.0.0.1", self.port))[1]

    async def send_on_new_connection(self, request: bytes) -> None:
        (await self.connect()).transport.write(request)

    def hear(self, caller: "Caller", status: int) -> None:
        self.answers.statuses[status] += 1
        self.idle.append(caller)
        self.expected -= 1
        if not self.expected:
            self.answers.ended = time.monotonic()
            self.done.set()

    async def send(self, requests: Sequence[bytes], per_second: float, connections: int) -> Answers:
        self.idle = [await self.connect() for _ in range(connections)]
        self.answers.started, sent, connecting = time.monotonic(), 0, []
        while sent < len(requests):
            due = min(int((time.monotonic() - self.answers.started) * per_second), len(requests), sent + 100)
            for request in requests[sent:due]:
                if self.idle:
                    self.idle.pop().transport.write(request)
                else:
                    connecting.append(asyncio.create_task(self.send_on_new_connection(request)))
            sent = due
            await asyncio.sleep(0 if per_second > 100_000 else 0.005)
        await asyncio.gather(*connecting)
        self.answers.last_sent = time.monotonic()
        await asyncio.wait_for(self.done.wait(), 120)
        for caller in self.idle:
            caller.transport.close()
        return self.answers


class Caller(asyncio.Protocol):
    """One connection. It reads only an answer's status, and takes the end of its JSON for its end."""

    def __init__(self, crowd: Crowd) -> None:
        self.crowd = crowd
        self.status = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.status = self.status or int(data[9:12])
        if data.endswith(b"}"):
            self.crowd.hear(self, self.status)
            self.status = 0


def send(port: int, requests: Sequence[bytes], *, per_second: float = 1e9, connections: int = 0) -> Answers:
    """Send each request once, by default all at once. One that finds no connection idle opens another."""

    async def run() -> Answers:
        return await Crowd(port, len(requests)).send(requests, per_second, connections)

    return uvloop.run(run())

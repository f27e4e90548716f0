"""The queue of outgoing messages for one socket. Pushing never waits, so a slow client delays no other."""

import asyncio
from collections.abc import Awaitable, Callable

import msgspec

from settlement.table_access import Access

MAX_BACKLOG_CHARACTERS = 4 * 1024 * 1024  # room for the state of a few thousand tables at once
CLOSE_TIMEOUT_S = 2


class Client:
    def __init__(self, deadline: asyncio.Timeout) -> None:
        self.deadline = deadline
        self.outbox: asyncio.Queue[str | None] = asyncio.Queue()
        self.backlog = 0
        self.access = Access()
        self.tables: set[str] = set()  # those that it subscribed to by code
        self.ended = False

    def push(self, text: str) -> None:
        if self.ended:
            return
        self.backlog += len(text)
        if self.backlog > MAX_BACKLOG_CHARACTERS:
            self.end("TOO_SLOW", "Messages were not read as fast as they came.")
        else:
            self.outbox.put_nowait(text)

    def error(self, code: str, detail: str, **about: str) -> None:
        self.push(error_message(code, detail, **about))

    def end(self, code: str, detail: str) -> None:
        """Send an error and close the socket. If the client is not reading, disconnect after a timeout."""
        if self.ended:
            return
        self.ended = True
        self.outbox.put_nowait(error_message(code, detail))
        self.outbox.put_nowait(None)
        self.deadline.reschedule(asyncio.get_running_loop().time() + CLOSE_TIMEOUT_S)

    async def write(self, send: Callable[[str], Awaitable[None]]) -> None:
        """Send the queued messages, until the client is ended."""
        while (text := await self.outbox.get()) is not None:
            self.backlog -= len(text)
            await send(text)


def error_message(code: str, detail: str, **about: str) -> str:
    return msgspec.json.encode({"type": "error", "code": code, "detail": detail, **about}).decode()

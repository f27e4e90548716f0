"""One socket's outbox. Pushing never waits, so one slow client cannot delay another."""

import asyncio
from collections.abc import Awaitable, Callable
from fractions import Fraction

import msgspec

MAX_BACKLOG_CHARACTERS = 4 * 1024 * 1024  # room for the state of a few thousand tables at once
CLOSE_TIMEOUT_S = 2


class Client:
    def __init__(self, deadline: asyncio.Timeout) -> None:
        self.deadline = deadline
        self.outbox: asyncio.Queue[str | None] = asyncio.Queue()
        self.backlog = 0
        self.scale = Fraction(1)  # of its player's currency, in which it is told a table's limits
        self.tables: set[str] = set()  # those it asked for by name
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
        """Say why and close; or, if the client is not reading, just hang up."""
        if self.ended:
            return
        self.ended = True
        self.outbox.put_nowait(error_message(code, detail))
        self.outbox.put_nowait(None)
        self.deadline.reschedule(asyncio.get_running_loop().time() + CLOSE_TIMEOUT_S)

    async def write(self, send: Callable[[str], Awaitable[None]]) -> None:
        """Send all that is pushed, until the end."""
        while (text := await self.outbox.get()) is not None:
            self.backlog -= len(text)
            await send(text)


def error_message(code: str, detail: str, **about: str) -> str:
    return msgspec.json.encode({"type": "error", "code": code, "detail": detail, **about}).decode()

"""The feed's WebSocket, /ingest/v1/stream. It shares the threads of the feed's HTTP endpoints."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import TypeVar

import msgspec
from channels.db import DatabaseSyncToAsync
from django.db import OperationalError
from django.utils import timezone

from common import errors, throttling
from common.errors import Refusal
from common.outages import LockTimedOut
from cutcard.web.database_probe import wait_unless_database_down
from cutcard.web.scopes import Receive, Scope, Send, address_of, token_of
from rounds.feed import framing
from rounds.feed.http import weigh_unread
from rounds.feed.socket_session import SocketSession, error

T = TypeVar("T")

NOTICES_EVERY_S = 0.5
#: For each source, in each web process.
MAX_SOCKETS = 100
POLICY_VIOLATION, MESSAGE_TOO_BIG, TRY_AGAIN_LATER = 1008, 1009, 1013


class FeedSocket:
    def __init__(self, threads: ThreadPoolExecutor) -> None:
        self.threads = threads
        self.sockets: Counter[int] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await receive()
        with suppress(OSError):  # the source has disconnected; the streams' status tells it what was stored
            try:
                session = await self.open_session(scope)
                if self.sockets[session.source_id] >= MAX_SOCKETS:
                    raise Refusal("TOO_MANY_SOCKETS", f"A source may have {MAX_SOCKETS} sockets open.", 429)
            except Refusal as refusal:
                await deny(send, refusal)
                return
            self.sockets[session.source_id] += 1
            try:
                await send({"type": "websocket.accept"})
                await send_replies(send, [session.greeting])
                await self.serve_session(session, receive, send)
            except Refusal as refusal:
                await send_replies(send, [error(refusal)])
                code = POLICY_VIOLATION if refusal.status == 401 else TRY_AGAIN_LATER
                await send({"type": "websocket.close", "code": code})
            finally:
                self.sockets[session.source_id] -= 1

    async def open_session(self, scope: Scope) -> SocketSession:
        try:
            return await self.call(partial(SocketSession, token_of(scope)))
        except Refusal as refusal:
            if refusal.status == 401:
                throttling.count_anonymous(address_of(scope))
            raise

    async def serve_session(self, session: SocketSession, receive: Receive, send: Send) -> None:
        """Store incoming messages in batches, and send replies and notices, until the source disconnects.

        Messages that arrive while one batch is being stored form the next, so a burst needs few commits.
        """
        incoming = asyncio.ensure_future(receive())
        notices_due = time.monotonic() + NOTICES_EVERY_S
        try:
            while True:
                messages: list[bytes] = []
                size = 0
                wait_s = max(notices_due - time.monotonic(), 0)
                while len(messages) < framing.MAX_EVENTS and size < framing.MAX_REQUEST_BYTES:
                    await asyncio.wait([incoming], timeout=0 if messages else wait_s)
                    if not incoming.done() or incoming.result()["type"] == "websocket.disconnect":
                        break
                    message = incoming.result()
                    incoming = asyncio.ensure_future(receive())
                    messages.append(message.get("bytes") or (message.get("text") or "").encode())
                    size += len(messages[-1])
                if messages:
                    await send_replies(send, await self.call(partial(session.answer, messages)))
                if incoming.done() and incoming.result()["type"] == "websocket.disconnect":
                    if incoming.result().get("code") == MESSAGE_TOO_BIG:
                        await self.call(partial(weigh_unread, session.token))
                    return
                if time.monotonic() >= notices_due:
                    await send_replies(send, await self.call(session.new_notices))
                    notices_due = time.monotonic() + NOTICES_EVERY_S
        finally:
            incoming.cancel()

    async def call(self, function: Callable[[datetime], T]) -> T:
        on_a_thread = DatabaseSyncToAsync(function, thread_sensitive=False, executor=self.threads)
        work = asyncio.ensure_future(on_a_thread(timezone.now()))
        try:
            if await wait_unless_database_down(work):
                return work.result()
        except LockTimedOut:
            raise errors.busy() from None
        except OperationalError:
            pass
        raise Refusal("UNAVAILABLE", "The database is not answering. Connect again shortly.", 503)


async def send_replies(send: Send, replies: Iterable[object]) -> None:
    """Send replies, unless the socket has closed. Messages that are still unread may stop betting."""
    with suppress(OSError, RuntimeError):  # uvicorn raises the second while it is closing the socket
        for reply in replies:
            await send({"type": "websocket.send", "text": msgspec.json.encode(reply).decode()})


async def deny(send: Send, refusal: Refusal) -> None:
    """Refuse the handshake with the same error response that the HTTP endpoints give."""
    response = errors.problem_response(refusal)
    headers = [(name.encode(), value.encode()) for name, value in response.items()]
    await send({"type": "websocket.http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "websocket.http.response.body", "body": response.content})

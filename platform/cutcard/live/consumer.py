"""The players' socket, /ws/v1/live."""

import asyncio
import time
from contextlib import suppress
from typing import Any, get_args

import msgspec
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import OperationalError
from django.utils import timezone

from common.leniency import Tidier
from common.parsing import BadShape, convert
from cutcard.live.client_outbox import Client
from cutcard.live.hub import Hub
from rounds.feed import framing
from settlement import players

AUTH_WITHIN_S = 10
MAX_MESSAGE_CHARACTERS = 1024
MESSAGES_A_SECOND = 50
MESSAGES_AT_ONCE = 1000
LOBBY_COSTS_MESSAGES = 50  # it reads every table


class Auth(msgspec.Struct, tag_field="op", tag="auth"):
    token: str


class Subscribe(msgspec.Struct, tag_field="op", tag="subscribe"):
    table: str | None = None
    lobby: bool = False

    def __post_init__(self) -> None:
        if self.lobby == (self.table is not None):
            raise ValueError('Give either "table" or "lobby": true')


class Unsubscribe(Subscribe, tag="unsubscribe"):
    pass


class Ping(msgspec.Struct, tag_field="op", tag="ping"):
    """A ping for browsers, whose scripts cannot see WebSocket's own pings."""


Request = Auth | Subscribe | Unsubscribe | Ping
decoder = msgspec.json.Decoder(Request)
REQUESTS: dict[str, type[Request]] = {str(kind.__struct_config__.tag): kind for kind in get_args(Request)}


def read_request(data: str | bytes) -> Request:
    """Parse a client's message, or raise BadShape. Null for an optional field means that it is absent."""
    with suppress(ValueError, RecursionError):
        request: Request = decoder.decode(data)
        return request
    try:
        value = framing.decode(data.encode() if isinstance(data, str) else data)
    except RecursionError:
        raise BadShape("", "the message is nested too deeply") from None
    except ValueError as error:
        raise BadShape("", f"the message is not JSON in UTF-8: {framing.why_not_json(error)}") from None
    op = value.get("op") if isinstance(value, dict) else None
    if not (isinstance(op, str) and op in REQUESTS):
        raise BadShape("op", f"the message must be an object whose op is one of {', '.join(REQUESTS)}")
    return convert(Tidier().tidy(value, REQUESTS[op]), REQUESTS[op])


class LiveConsumer(AsyncWebsocketConsumer):
    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self.hub = hub
        self.gave_token = False
        self.allowance = float(MESSAGES_AT_ONCE)
        self.allowance_at = time.monotonic()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as deadline:
                self.client = Client(deadline)
                writer = asyncio.create_task(self.write(send))
                auth_timer = asyncio.get_running_loop().call_later(AUTH_WITHIN_S, self.on_auth_timeout)
                try:
                    await super().__call__(scope, receive, send)
                finally:
                    auth_timer.cancel()
                    writer.cancel()
                    self.hub.remove_client(self.client)

    async def write(self, send: Any) -> None:
        """Send the client's messages directly to the ASGI server, and then close the socket.

        Channels' two layers of `send` would be a twentieth of a broadcast's cost.
        """
        with suppress(OSError):  # the client has disconnected, and the reading side will handle that
            await self.client.write(lambda text: send({"type": "websocket.send", "text": text}))
            await self.close(1008)

    @property
    def authenticated(self) -> bool:
        return self.client in self.hub.sessions

    def require_auth(self) -> None:
        if not self.authenticated:
            self.client.end("UNAUTHENTICATED", 'Send {"op": "auth", "token": ...} first.')

    def on_auth_timeout(self) -> None:
        if self.gave_token and not self.authenticated:
            self.unavailable()
        self.require_auth()

    def unavailable(self) -> None:
        self.client.end("UNAVAILABLE", "The database is not answering. Connect again shortly.")

    def count_messages(self, messages: int) -> None:
        now = time.monotonic()
        earned = (now - self.allowance_at) * MESSAGES_A_SECOND
        self.allowance = min(self.allowance + earned, MESSAGES_AT_ONCE) - messages
        self.allowance_at = now
        if self.allowance < 0:
            self.client.end("RATE_LIMITED", f"Send at most {MESSAGES_A_SECOND} messages a second.")

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        data = text_data or bytes_data or ""
        self.count_messages(1)
        if len(data) > MAX_MESSAGE_CHARACTERS:
            self.client.end("TOO_LARGE", f"A message may be at most {MAX_MESSAGE_CHARACTERS} characters.")
        if self.client.ended:
            return
        try:
            await self.handle_request(read_request(data))
        except BadShape as bad:
            self.client.error("INVALID_REQUEST", f"{bad.message}.")
            self.require_auth()
        except OperationalError:
            self.unavailable()

    async def handle_request(self, request: Request) -> None:
        match request:
            case Auth(token=token):
                await self.authenticate(token)
            case _ if not self.authenticated:
                self.require_auth()
            case Ping():
                self.client.push('{"type":"pong"}')
            case Unsubscribe(table=str(code)):
                self.hub.unfollow(self.client, code)
            case Unsubscribe():
                self.hub.unfollow_lobby(self.client)
            case Subscribe(table=str(code)):
                await self.hub.follow(self.client, code)
            case Subscribe():
                self.count_messages(LOBBY_COSTS_MESSAGES)
                await self.hub.follow_lobby(self.client)

    async def authenticate(self, token: str) -> None:
        if self.authenticated:
            self.client.error("INVALID_REQUEST", "This socket is already authenticated.")
            return
        self.gave_token = True
        session = await database_sync_to_async(players.authenticate)(token, timezone.now())
        if session is None:
            self.client.end("UNAUTHENTICATED", "The token is unknown, or has ended.")
            return
        await self.hub.add_client(self.client, session)
        self.client.push('{"type":"ready"}')

"""This process's sockets: who follows what, and keeping each of them true to the database."""

import asyncio
import gc
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache

import msgspec
from channels.db import database_sync_to_async
from django.db import InterfaceError, OperationalError
from django.utils import timezone

from common.push import Message
from cutcard.live.bus import bus
from cutcard.live.client import Client
from cutcard.live.subscribers import NOTHING_YET, TableSubscribers, Text
from cutcard.ops.metrics import totals
from rounds import public_state
from settlement import players

logger = logging.getLogger(__name__)

CHECK_EVERY_S = 2
IN_FLIGHT_S = 0.5  # how long after its commit a message may still be on its way


class MessageHeader(msgspec.Struct):
    type: str
    version: int


class Hub:
    def __init__(self) -> None:
        self.sessions: dict[Client, players.Session] = {}
        self.players: dict[int, set[Client]] = {}
        self.audiences: defaultdict[str, TableSubscribers] = defaultdict(TableSubscribers)
        self.lobby: set[Client] = set()
        self.suspect = asyncio.Event()  # a message may have been lost

    async def run(self) -> None:
        await asyncio.gather(
            bus.listen(self, subscribed=self.suspect.set),
            repeat_forever(self.repair_tables, sooner_if=self.suspect),
            repeat_forever(self.end_lapsed_sessions),
            repeat_forever(self.follow_multipliers),
            repeat_forever(lambda: bus.announce(self.player_ids())),
            repeat_forever(lambda: asyncio.to_thread(totals.report, sockets=len(self.sessions))),
        )

    # Coming and going

    async def admit(self, client: Client, session: players.Session) -> None:
        self.sessions[client] = session
        client.scale = session.scale
        self.players.setdefault(session.player_id, set()).add(client)
        await bus.announce([session.player_id])

    def forget(self, client: Client) -> None:
        if session := self.sessions.pop(client, None):
            self.players[session.player_id].remove(client)
            if not self.players[session.player_id]:
                del self.players[session.player_id]
            self.unfollow_lobby(client)
            for code in list(client.tables):
                self.unfollow(client, code)

    def player_ids(self) -> Collection[int]:
        return list(self.players)

    async def follow(self, client: Client, code: str) -> None:
        view = await database_sync_to_async(public_state.table_state)(code, timezone.now(), client.scale)
        if view is None:
            client.error("NOT_FOUND", "There is no such table.", table=code)
            return
        client.tables.add(view.code)
        self.audiences[view.code].start(client, view.version, state_message(view))

    def unfollow(self, client: Client, code: str) -> None:
        if code in client.tables:
            client.tables.remove(code)
            if client not in self.lobby:
                self.audiences[code].followers.pop(client, None)

    async def follow_lobby(self, client: Client) -> None:
        for view in await database_sync_to_async(public_state.lobby)(timezone.now(), client.scale):
            self.audiences[view.code].start(client, view.version, state_message(view))
        self.lobby.add(client)

    def unfollow_lobby(self, client: Client) -> None:
        if client in self.lobby:
            self.lobby.remove(client)
            for code, audience in self.audiences.items():
                if code not in client.tables:
                    audience.followers.pop(client, None)

    # Messages

    def deliver(self, messages: Sequence[Message]) -> None:
        with pause_gc_until_written():
            for topic, payload in messages:
                kind, _, name = topic.partition(":")
                if kind == "table":
                    self.deliver_to_table(name, payload)
                else:
                    for client in self.players.get(int(name), ()):
                        client.push(payload.decode())

    def deliver_to_table(self, code: str, payload: bytes) -> None:
        heading = msgspec.json.decode(payload, type=MessageHeader)
        audience = self.audiences[code]
        if heading.type == "table.state":  # which is how the lobby hears of a table that was just bound
            for client in self.lobby:
                audience.followers.setdefault(client, heading.version - 1)
        if not audience.add(heading.version, text_of(heading, payload)):
            self.suspect.set()

    # Checks

    async def repair_tables(self) -> None:
        """Send a fresh state to whoever has missed a message, whatever the reason."""
        if not self.sessions:
            return
        versions = await database_sync_to_async(public_state.versions)()
        await asyncio.sleep(IN_FLIGHT_S)
        for code, version in versions.items():
            audience = self.audiences[code]
            for client in self.lobby:
                audience.followers.setdefault(client, NOTHING_YET)
            for scale in {client.scale for client in audience.behind(version)}:
                if view := await database_sync_to_async(public_state.table_state)(
                    code, timezone.now(), scale
                ):
                    state = state_message(view)
                    for client in audience.behind(version):
                        if client.scale == scale:
                            audience.start(client, view.version, state)
        await self.repair_unbound(self.audiences.keys() - versions.keys())

    async def repair_unbound(self, codes: set[str]) -> None:
        """There is no state left to send to those who missed a table's last one."""
        if not codes:
            return
        for code, version in (await database_sync_to_async(public_state.last_versions)(codes)).items():
            for client in self.audiences[code].behind(version):
                client.error("NOT_FOUND", "The table has been unbound.", table=code)
                self.audiences[code].followers[client] = version

    async def end_lapsed_sessions(self) -> None:
        if not (sessions := dict(self.sessions)):
            return
        token_ids = {session.token_id for session in sessions.values()}
        live = await database_sync_to_async(players.live_tokens)(token_ids, timezone.now())
        for client, session in sessions.items():
            if session.token_id not in live and client in self.sessions:
                client.end("TOKEN_ENDED", "The token has expired or been revoked.")

    async def follow_multipliers(self) -> None:
        """Finance can change one, and with it every table's limits in that currency."""
        if not self.sessions:
            return
        scales = await database_sync_to_async(players.scales)()
        for client, session in self.sessions.items():
            if (scale := scales.get(session.currency, client.scale)) != client.scale:
                client.scale = scale
                for audience in self.audiences.values():
                    if client in audience.followers:
                        audience.followers[client] = NOTHING_YET  # so that the next repair sends a state


@contextmanager
def pause_gc_until_written() -> Iterator[None]:
    """Waking thousands of sockets would set off a collection that walks them all, in mid-broadcast."""
    gc.disable()
    try:
        yield
    finally:
        asyncio.get_running_loop().call_soon(gc.enable)  # which queues behind the writers that were woken


def text_of(heading: MessageHeader, payload: bytes) -> Text:
    if heading.type == "table.state":
        return cache(lambda scale: public_state.localise(payload, scale).decode())
    text = payload.decode()
    return lambda scale: text


def state_message(view: public_state.TableView) -> str:
    message = {"type": "table.state", "table": view.code, "version": view.version, "data": view}
    return msgspec.json.encode(message).decode()


async def repeat_forever(
    check: Callable[[], Awaitable[None]], sooner_if: asyncio.Event | None = None
) -> None:
    wake = sooner_if or asyncio.Event()
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(CHECK_EVERY_S):
                await wake.wait()
        wake.clear()
        try:
            await check()
        except (OperationalError, InterfaceError):
            logger.warning("Sockets cannot be checked while the database is unavailable.")
        except Exception:
            logger.exception("A check of the sockets failed.")

"""Tracks this process's sockets and their subscriptions, and keeps them up to date with the database."""

import asyncio
import gc
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache

import msgspec
from channels.db import database_sync_to_async
from django.db import OperationalError
from django.utils import timezone

from common.push import Message
from cutcard.live.bus import bus
from cutcard.live.client_outbox import Client
from cutcard.live.subscribers import NOTHING_YET, TableSubscribers, Text
from cutcard.ops.metrics import totals
from rounds import public_state
from rounds.public_state import TableView
from settlement import players, table_access
from settlement.table_access import Access

logger = logging.getLogger(__name__)

CHECK_EVERY_S = 2
IN_FLIGHT_S = 0.5  # how long after its commit a message may still be on its way


class MessageHeader(msgspec.Struct):
    type: str
    version: int


class StateMessage(msgspec.Struct):
    data: TableView


class Hub:
    def __init__(self, *, on_demand: bool = False) -> None:
        """With `on_demand`, the hub does not listen to the bus until it has had a client."""
        self.is_wanted = asyncio.Event()
        if not on_demand:
            self.is_wanted.set()
        self.sessions: dict[Client, players.Session] = {}
        self.players: dict[int, set[Client]] = {}
        self.subscribers: defaultdict[str, TableSubscribers] = defaultdict(TableSubscribers)
        self.lobby: set[Client] = set()
        self.maybe_lost_message = asyncio.Event()

    async def run(self) -> None:
        await asyncio.gather(
            self.listen(),
            repeat_forever(self.repair_tables, sooner_if=self.maybe_lost_message),
            repeat_forever(self.end_lapsed_sessions),
            repeat_forever(self.refresh_access),
            repeat_forever(lambda: bus.announce(self.player_ids())),
            repeat_forever(lambda: asyncio.to_thread(totals.report, sockets=len(self.sessions))),
        )

    async def listen(self) -> None:
        await self.is_wanted.wait()
        await bus.listen(self, subscribed=self.maybe_lost_message.set)

    # Connections and subscriptions

    async def add_client(self, client: Client, session: players.Session) -> None:
        self.is_wanted.set()
        self.sessions[client] = session
        self.players.setdefault(session.player_id, set()).add(client)
        await bus.announce([session.player_id])

    def remove_client(self, client: Client) -> None:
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
        access = await self.read_access(client)
        view = await database_sync_to_async(access.table_state)(code, timezone.now())
        if view is None:
            client.error("NOT_FOUND", "There is no such table.", table=code)
            return
        client.tables.add(view.code)
        self.subscribers[view.code].start(client, view.version, state_message(view))
        self.stop_what_changed(client, since=access)

    def unfollow(self, client: Client, code: str) -> None:
        if code in client.tables:
            client.tables.remove(code)
            if client not in self.lobby:
                self.subscribers[code].followers.pop(client, None)

    async def follow_lobby(self, client: Client) -> None:
        access = await self.read_access(client)
        for view in await database_sync_to_async(access.lobby)(timezone.now()):
            self.subscribers[view.code].start(client, view.version, state_message(view))
        self.lobby.add(client)
        self.stop_what_changed(client, since=access)

    def unfollow_lobby(self, client: Client) -> None:
        if client in self.lobby:
            self.lobby.remove(client)
            for code, subscribers in self.subscribers.items():
                if code not in client.tables:
                    subscribers.followers.pop(client, None)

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
        header = msgspec.json.decode(payload, type=MessageHeader)
        subscribers = self.subscribers[code]
        text = text_of(header, payload)
        if header.type == "table.state":  # this is how a newly bound table reaches the lobby's clients
            for client in self.lobby:
                if client not in subscribers.followers and text(client.access):
                    subscribers.followers[client] = header.version - 1
        if not subscribers.add(header.version, text):
            self.maybe_lost_message.set()

    # Each player's tables and limits

    async def read_access(self, client: Client) -> Access:
        player_id = self.sessions[client].player_id
        found = await database_sync_to_async(table_access.of_players)([player_id])
        self.set_access(client, found[player_id])
        return client.access

    async def refresh_access(self) -> None:
        """Follow staff's changes to operators' tables, to limit sets and to currencies' multipliers."""
        if not self.sessions:
            return
        found = await database_sync_to_async(table_access.of_players)(self.player_ids())
        for player_id, access in found.items():
            for client in self.players.get(player_id, ()):
                self.set_access(client, access)

    def set_access(self, client: Client, access: Access) -> None:
        before, client.access = client.access, access
        self.stop_what_changed(client, since=before)

    def stop_what_changed(self, client: Client, *, since: Access) -> None:
        """Stop each table that may now look different to the client. The next repair restarts or ends it."""
        now = client.access
        if now == since:
            return
        for code, subscribers in self.subscribers.items():
            if client in subscribers.followers and now.differs_at(code, since):
                subscribers.followers[client] = NOTHING_YET
                self.maybe_lost_message.set()

    # Checks

    async def repair_tables(self) -> None:
        """Send a fresh state to every client that has missed a message, for any reason."""
        if not self.sessions:
            return
        versions = await database_sync_to_async(public_state.versions)()
        private = await database_sync_to_async(public_state.private_codes)()
        await asyncio.sleep(IN_FLIGHT_S)
        for code, version in versions.items():
            for access in {client.access for client in self.lacking(code, version, private=code in private)}:
                scale = access.limits.scale
                if view := await database_sync_to_async(public_state.table_state)(
                    code, timezone.now(), scale
                ):
                    self.restart(view, access, behind=version)
        await self.repair_unbound(self.subscribers.keys() - versions.keys())

    def lacking(self, code: str, version: int, *, private: bool) -> list[Client]:
        """Return a table's followers that are behind, and the lobby's clients that should be among them."""
        subscribers = self.subscribers[code]
        others = self.lobby - subscribers.followers.keys()
        return subscribers.behind(version) + [each for each in others if each.access.may_see(code, private)]

    def restart(self, view: TableView, access: Access, *, behind: int) -> None:
        """Send a state to the clients with this access that lack it, or tell them that the table is gone."""
        subscribers, shown = self.subscribers[view.code], access.show(view)
        state = state_message(shown) if shown else None
        for client in self.lacking(view.code, behind, private=view.private):
            if client.access != access:
                continue
            if state:
                subscribers.start(client, view.version, state)
            else:
                del subscribers.followers[client]
                client.tables.discard(view.code)
                client.error("NOT_FOUND", "There is no such table.", table=view.code)

    async def repair_unbound(self, codes: set[str]) -> None:
        """Send an error to clients that missed an unbound table's last message. It has no state to send."""
        if not codes:
            return
        for code, version in (await database_sync_to_async(public_state.last_versions)(codes)).items():
            for client in self.subscribers[code].behind(version):
                client.error("NOT_FOUND", "The table has been unbound.", table=code)
                self.subscribers[code].followers[client] = version

    async def end_lapsed_sessions(self) -> None:
        if not (sessions := dict(self.sessions)):
            return
        token_ids = {session.token_id for session in sessions.values()}
        live = await database_sync_to_async(players.live_tokens)(token_ids, timezone.now())
        for client, session in sessions.items():
            if session.token_id not in live and client in self.sessions:
                client.end("TOKEN_ENDED", "The token has expired or been revoked.")


@contextmanager
def pause_gc_until_written() -> Iterator[None]:
    """Disable garbage collection until the sockets have been written to.

    Waking thousands of sockets would start a collection that scans them all, in the middle of a broadcast.
    """
    gc.disable()
    try:
        yield
    finally:
        asyncio.get_running_loop().call_soon(gc.enable)  # this runs after the writers that were woken


def text_of(header: MessageHeader, payload: bytes) -> Text:
    if header.type != "table.state":
        text = payload.decode()
        return lambda access: text

    @cache
    def state(access: Access) -> str | None:
        converted = public_state.convert_limits(payload, access.limits.scale)
        view = access.show(msgspec.json.decode(converted, type=StateMessage).data)
        return state_message(view) if view else None

    return state


def state_message(view: TableView) -> str:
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
        except OperationalError:
            logger.warning("Sockets cannot be checked while the database is unavailable.")
        except Exception:
            logger.exception("A check of the sockets failed.")

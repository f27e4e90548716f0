"""Delivers live messages from the process that commits a change to every web process.

Each process has one subscription and forwards messages to its own sockets. Delivery is not guaranteed: a
message that cannot be sent is dropped, and nothing here raises or blocks its caller for long.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Protocol

import msgspec
import redis
import redis.asyncio
from django.conf import settings

from common.push import Message

logger = logging.getLogger(__name__)


class Listener(Protocol):
    def deliver(self, messages: Sequence[Message]) -> None: ...

    def player_ids(self) -> Collection[int]: ...


class LocalBus:
    """The bus for embedded mode, where the publisher and the sockets are in one process."""

    def __init__(self) -> None:
        self.attached: tuple[asyncio.AbstractEventLoop, Listener] | None = None

    def publish(self, messages: Sequence[Message]) -> None:
        if attached := self.attached:
            loop, listener = attached
            loop.call_soon_threadsafe(listener.deliver, list(messages))

    def listening(self, player_ids: Iterable[int]) -> set[int]:
        attached = self.attached
        connected = set(attached[1].player_ids() if attached else ())
        return connected and connected.intersection(player_ids)

    async def announce(self, player_ids: Collection[int]) -> None:
        """Do nothing, because there is no other process to inform."""

    async def listen(self, listener: Listener, subscribed: Callable[[], None]) -> None:
        self.attached = asyncio.get_running_loop(), listener
        subscribed()
        try:
            await asyncio.Future()
        finally:
            self.attached = None


class RedisBus:
    BATCH = 1000
    REST_S = 1
    PRESENCE = f"{settings.REDIS_PREFIX}listening"  # player ids, scored by when each expires
    PRESENCE_S = 60

    def __init__(self, url: str) -> None:
        self.redis = redis.Redis.from_url(url, socket_timeout=0.5, socket_connect_timeout=0.5)
        self.async_redis = redis.asyncio.Redis.from_pool(
            redis.asyncio.BlockingConnectionPool.from_url(url, timeout=1, **settings.REDIS_TIMEOUTS)
        )
        # Channels are shared by all of a server's numbered databases, which may be different installations.
        self.channel = f"{settings.REDIS_PREFIX}live:{self.redis.get_connection_kwargs().get('db', 0)}"
        self.retry_at = 0.0

    @property
    def backing_off(self) -> bool:
        """Tell whether Redis has just failed. An immediate retry would make every caller wait to time out."""
        return time.monotonic() < self.retry_at

    @contextmanager
    def tolerating_failure(self) -> Iterator[None]:
        try:
            yield
        except (redis.RedisError, OSError) as error:
            if not self.backing_off:
                logger.warning("Live messages are being dropped: %s", error)
            self.retry_at = time.monotonic() + self.REST_S

    def publish(self, messages: Sequence[Message]) -> None:
        if self.backing_off:
            return
        with self.tolerating_failure():
            for start in range(0, len(messages), self.BATCH):
                self.redis.publish(self.channel, msgspec.msgpack.encode(messages[start : start + self.BATCH]))

    def listening(self, player_ids: Iterable[int]) -> set[int]:
        found: set[int] = set()
        if self.backing_off:
            return found
        with self.tolerating_failure():
            remaining = iter(player_ids if self.redis.exists(self.PRESENCE) else ())
            while batch := list(islice(remaining, self.BATCH)):
                scores = self.redis.zmscore(self.PRESENCE, [str(player_id) for player_id in batch])
                found.update(player_id for player_id, score in zip(batch, scores, strict=True) if score)
        return found

    async def announce(self, player_ids: Collection[int]) -> None:
        """Record in Redis that these players are connected. It is repeated, so it recovers from a flush."""
        if self.backing_off or not player_ids:
            return
        now = time.time()
        with self.tolerating_failure():
            pipeline = self.async_redis.pipeline(transaction=False)
            pipeline.zadd(self.PRESENCE, dict.fromkeys(map(str, player_ids), now + self.PRESENCE_S))
            pipeline.zremrangebyscore(self.PRESENCE, 0, now)
            pipeline.expire(self.PRESENCE, self.PRESENCE_S)
            await pipeline.execute()

    async def listen(self, listener: Listener, subscribed: Callable[[], None]) -> None:
        while True:
            try:
                with self.tolerating_failure():
                    await self.subscribe(listener, subscribed)
            except Exception:
                logger.exception("The subscription to live messages failed, and will start again.")
            await asyncio.sleep(0.25)

    async def subscribe(self, listener: Listener, subscribed: Callable[[], None]) -> None:
        async with self.async_redis.pubsub() as pubsub:
            await pubsub.subscribe(self.channel)
            # An unanswered ping detects a connection that was lost without an error.
            while item := await pubsub.get_message(timeout=2) or await self.ping(pubsub):
                if item["type"] == "subscribe":
                    subscribed()
                elif item["type"] == "message":
                    listener.deliver(msgspec.msgpack.decode(item["data"], type=list[Message]))
                await asyncio.sleep(0)  # reading a backlog never yields, so let the sockets write

    @staticmethod
    async def ping(pubsub: redis.asyncio.client.PubSub) -> Any:
        await pubsub.ping()
        return await pubsub.get_message(timeout=2)


bus = RedisBus(settings.REDIS_URL) if settings.REDIS_URL else LocalBus()


def publish(messages: Sequence[Message]) -> None:
    """Send these in order, from any thread of any process. Call it once their transaction has committed."""
    bus.publish(messages)


def listening(player_ids: Iterable[int]) -> set[int]:
    """Return those of the players who have a socket open, or had one a moment ago."""
    return bus.listening(player_ids)

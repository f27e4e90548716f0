"""Routes requests to separate thread pools, so that pages cannot delay bets, and bets cannot delay acks."""

import asyncio
import gc
from typing import Any

from channels.routing import URLRouter
from django.conf import settings
from django.urls import get_resolver, path, re_path

from cutcard.live.consumer import LiveConsumer
from cutcard.live.hub import Hub
from cutcard.web import cors, health, slip_pool
from cutcard.web.feed_pool import FeedPool
from cutcard.web.feed_socket import FeedSocket
from cutcard.web.pools import ApiPool, PagePool, ProbePool, respond
from cutcard.web.scopes import Receive, Scope, Send


class Application:
    def __init__(self, *, for_feed: bool = False) -> None:
        """A process that is `for_feed` can serve anything, but expects only the feed."""
        self.for_feed = for_feed
        self.slips = slip_pool.SlipPool(settings.SLIP_THREADS)
        self.api = ApiPool(settings.API_THREADS)
        self.feed = FeedPool(settings.FEED_THREADS)
        self.probes = ProbePool(2)
        self.pages = PagePool(settings.ADMIN_THREADS)
        self.portal = PagePool(settings.PORTAL_THREADS)  # so that operators' exports cannot hold up staff
        self.hub = Hub(on_demand=for_feed)
        routes: list[Any] = [
            path("ws/v1/live", LiveConsumer.as_asgi(hub=self.hub)),  # type: ignore[arg-type]
            path("ingest/v1/stream", FeedSocket(self.feed.threads)),  # type: ignore[arg-type]
            re_path("", refuse_socket),  # type: ignore[arg-type]
        ]
        self.sockets: Any = URLRouter(routes)
        get_resolver().check()  # imports every view now, and not during the first bet

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            scope.setdefault("state", {})["slips"] = self.slips  # for `HttpProtocol`
            await self.lifespan(receive, send)
        elif scope["type"] == "websocket":
            await self.sockets(scope, receive, send)
        elif scope["path"] == slip_pool.PATH and scope["method"] == "POST":
            await self.slips(scope, receive, send)
        elif scope["path"].startswith("/api/"):
            await self.api(scope, receive, send)
        elif scope["path"].startswith("/ingest/"):
            await self.feed(scope, receive, send)
        elif scope["path"].startswith("/operator/"):
            await self.portal(scope, receive, send)
        elif scope["path"] == "/healthz":
            response = health.healthz()
            if self.for_feed:  # or a proxy could go on to send slips here
                response["Connection"] = "close"
            await respond(send, response)
        elif scope["path"] in ("/readyz", "/metrics"):
            await self.probes(scope, receive, send)
        else:
            await self.pages(scope, receive, send)

    async def lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        gc.freeze()  # imported objects are never freed, so the collector need not scan them again
        tasks = [asyncio.create_task(self.hub.run()), asyncio.create_task(cors.keep_origins_read())]
        await send({"type": "lifespan.startup.complete"})
        await receive()
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await send({"type": "lifespan.shutdown.complete"})


async def refuse_socket(scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    await send({"type": "websocket.close"})

"""The threads of the feed's HTTP endpoints."""

import asyncio
from contextlib import suppress
from functools import partial

from channels.db import DatabaseSyncToAsync
from django.db import OperationalError
from django.http import HttpResponse
from django.utils import timezone

from common.errors import Refusal
from cutcard.web.database_probe import wait_unless_database_down
from cutcard.web.pools import ApiPool
from cutcard.web.scopes import Scope, token_of
from rounds.feed import http

#: A close that is turned away leaves its round open, so the feed's queue has room for one from every table.
FEED_QUEUE = 5000


class FeedPool(ApiPool):
    def is_full(self) -> bool:
        return self.in_hand >= FEED_QUEUE

    async def handle(self, scope: Scope, body: bytes) -> HttpResponse:
        """Give a source every thread, since all of its tables share one token and one route."""
        return await self.call_view(scope, body)

    async def on_too_large(self, scope: Scope) -> None:
        """Stop the source's betting, since the body that goes unread may hold a card."""
        if scope["path"] != "/ingest/v1/events":
            return
        stop = partial(http.weigh_unread, token_of(scope), timezone.now())
        work = asyncio.ensure_future(
            DatabaseSyncToAsync(stop, thread_sensitive=False, executor=self.threads)()
        )
        # The answer is 413 in any case. Without a database, no bet is taken either.
        with suppress(Refusal, OperationalError):
            if await wait_unless_database_down(work):
                work.result()

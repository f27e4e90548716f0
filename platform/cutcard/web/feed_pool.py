"""The threads of the feed's HTTP endpoints."""

import asyncio
from contextlib import suppress
from functools import partial

from channels.db import DatabaseSyncToAsync
from django.db import OperationalError
from django.utils import timezone

from common.errors import Refusal
from cutcard.web.database_probe import wait_unless_database_down
from cutcard.web.pools import ApiPool, Scope
from rounds.feed import http
from tables import sources


class FeedPool(ApiPool):
    async def on_too_large(self, scope: Scope) -> None:
        """Stop the source's betting, since the body that goes unread may hold a card."""
        if scope["path"] != "/ingest/v1/events":
            return
        token = sources.bearer_token(dict(scope["headers"]).get(b"authorization", b"").decode("latin-1"))
        stop = partial(http.weigh_unread, token, timezone.now())
        work = asyncio.ensure_future(
            DatabaseSyncToAsync(stop, thread_sensitive=False, executor=self.threads)()
        )
        # The answer is 413 in any case. Without a database, no bet is taken either.
        with suppress(Refusal, OperationalError):
            if await wait_unless_database_down(work):
                work.result()

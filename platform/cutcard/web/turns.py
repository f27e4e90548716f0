"""Keeps one caller's requests from taking every thread."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager

from django.conf import settings

from common import errors
from common.locks import LOCK_WAIT_S


class Turns:
    """Lets `at_once` requests with the same key go on. The others wait, in a queue of that key's own."""

    def __init__(self, at_once: int) -> None:
        self.at_once = at_once
        self.places: dict[Hashable, asyncio.Semaphore] = {}
        self.requests: Counter[Hashable] = Counter()

    @asynccontextmanager
    async def take(self, key: Hashable) -> AsyncIterator[None]:
        if self.requests[key] >= settings.REQUEST_QUEUE:
            raise errors.busy()
        places = self.places.setdefault(key, asyncio.Semaphore(self.at_once))
        self.requests[key] += 1
        try:
            try:
                await asyncio.wait_for(places.acquire(), LOCK_WAIT_S if places.locked() else None)
            except TimeoutError:
                raise errors.busy() from None
            try:
                yield
            finally:
                places.release()
        finally:
            self.requests[key] -= 1
            if not self.requests[key]:
                del self.requests[key], self.places[key]

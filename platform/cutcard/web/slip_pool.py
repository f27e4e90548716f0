"""The threads that take slips. The requests that wait together share their trips to the database."""

import asyncio

from django.conf import settings
from django.http import HttpResponse
from django.utils import timezone

from common.batches import Batcher
from cutcard.api import authentication, bets
from cutcard.web.pools import ApiPool
from cutcard.web.scopes import Scope, token_of
from settlement import players
from settlement.slip_queue import SlipQueue

PATH = "/api/v1/bets"


class SlipPool(ApiPool):
    """Takes a slip in two steps, each in batches: its view reads it, and then the slip queue places it."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self.expected = 0
        turn = asyncio.Lock()
        self.requests = Batcher(self.handle_all, self.in_thread, turn=turn)
        self.slips = SlipQueue(self.in_thread, turn=turn)

    def is_full(self) -> bool:
        waiting = len(self.requests.waiting) + len(self.slips.batcher.waiting)
        return bool(waiting + self.expected >= settings.REQUEST_QUEUE)

    def expect_one(self) -> None:
        """Keep a place for a request that has been parsed. It gets here in the loop's next turn."""
        self.expected += 1
        asyncio.get_running_loop().call_soon(self.stop_expecting)

    def stop_expecting(self) -> None:
        self.expected -= 1

    async def handle(self, scope: Scope, body: bytes) -> HttpResponse:
        return await self.requests.submit((scope, body))

    def handle_all(self, requests: list[tuple[Scope, bytes]]) -> list[HttpResponse]:
        sessions = players.authenticate_all((token_of(scope) for scope, _ in requests), timezone.now())
        shared = {authentication.FOUND: sessions, bets.SLIP_QUEUE: self.slips}
        return [self.handler.handle(scope | shared, body) for scope, body in requests]

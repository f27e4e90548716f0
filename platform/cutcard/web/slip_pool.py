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
        turn = asyncio.Lock()
        self.requests = Batcher(self.handle_all, self.in_thread, turn=turn)
        self.slips = SlipQueue(self.in_thread, turn=turn)

    def is_full(self) -> bool:
        return len(self.requests.waiting) + len(self.slips.batcher.waiting) >= settings.REQUEST_QUEUE

    async def handle(self, scope: Scope, body: bytes) -> HttpResponse:
        return await self.requests.submit((scope, body))

    def handle_all(self, requests: list[tuple[Scope, bytes]]) -> list[HttpResponse]:
        sessions = players.authenticate_all((token_of(scope) for scope, _ in requests), timezone.now())
        shared = {authentication.FOUND: sessions, bets.SLIP_QUEUE: self.slips}
        return [self.handler.handle(scope | shared, body) for scope, body in requests]

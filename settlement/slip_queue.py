"""A web process's queue of slips. Those that wait together are placed together, and none holds a thread."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from common import errors
from common.batches import Batcher
from common.locks import LOCK_WAIT_S
from common.threads import InThread
from settlement import bets
from settlement.slip_rows import Locked

T = TypeVar("T")

FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.005, 0.1


class SlipQueue:
    def __init__(self, in_thread: InThread, *, turn: asyncio.Lock) -> None:
        self.batcher: Batcher[bets.SlipRequest, bets.Outcome] = Batcher(
            bets.submit_all, in_thread, turn=turn, key=lambda slip: slip.session.player_id
        )

    async def submit(self, slip: bets.SlipRequest) -> bets.Step:
        """Do as `bets.submit` does. A slip whose lock is taken steps aside, and joins a later batch."""

        async def attempt() -> bets.Step:
            return bets.step_or_raise(await self.batcher.submit(slip))

        return await until_unlocked(attempt)


async def until_unlocked(attempt: Callable[[], Awaitable[T]]) -> T:
    """Repeat an attempt while it raises `Locked`, and refuse it as BUSY once it has waited long enough."""
    give_up_at, pause_s = time.monotonic() + LOCK_WAIT_S, FIRST_PAUSE_S
    while True:
        with suppress(Locked):
            return await attempt()
        if time.monotonic() >= give_up_at:
            raise errors.busy()
        await asyncio.sleep(pause_s)
        pause_s = min(2 * pause_s, LONGEST_PAUSE_S)

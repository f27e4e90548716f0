"""A web process's queue of slips. Those that wait together are placed together, and none holds a thread."""

import asyncio
import time

from common import errors
from common.batches import Batcher
from common.errors import Refusal
from common.locks import LOCK_WAIT_S
from common.threads import InThread
from settlement import bets
from settlement.slip_rows import Locked

FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.005, 0.1


class SlipQueue:
    def __init__(self, in_thread: InThread, *, turn: asyncio.Lock) -> None:
        self.batcher: Batcher[bets.SlipRequest, bets.Outcome] = Batcher(
            bets.submit_all, in_thread, turn=turn, key=lambda slip: slip.session.player_id
        )

    async def submit(self, slip: bets.SlipRequest) -> bets.Step:
        """Do as `bets.submit` does. A slip whose lock is taken steps aside, and joins a later batch."""
        give_up_at, pause_s = time.monotonic() + LOCK_WAIT_S, FIRST_PAUSE_S
        while isinstance(outcome := await self.batcher.submit(slip), Locked):
            if time.monotonic() >= give_up_at:
                raise errors.busy()
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome

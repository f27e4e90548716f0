"""Does the work that waits on an event loop in batches, so that a batch's items share its fixed costs."""

import asyncio
import time
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Generic, TypeVar

from django.db import OperationalError

from common.locks import LOCK_WAIT_S
from common.outages import LockTimedOut
from common.threads import InThread

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_IN_A_BATCH = 32
#: After this long, the next batch starts without waiting for a slow one.
SLOW_S = 0.5


class Batcher(Generic[Item, Result]):
    """Runs one batch at a time, of whatever came while the last one ran. An item never waits for company.

    `work` gives one result for each item, and must be safe to repeat. Items with the same `key` go in
    different batches. Batchers that share a `turn` take turns, since their threads would only compete for the
    interpreter.
    """

    def __init__(
        self,
        work: Callable[[list[Item]], Sequence[Result]],
        in_thread: InThread,
        *,
        turn: asyncio.Lock,
        key: Callable[[Item], Hashable] = id,
    ) -> None:
        self.work = work
        self.in_thread = in_thread
        self.turn = turn
        self.key = key
        self.waiting: dict[asyncio.Future[Result], Item] = {}
        self.is_running = False
        self.tasks: set[asyncio.Task[None]] = set()

    def submit(self, item: Item) -> asyncio.Future[Result]:
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self.waiting[future] = item
        if not self.is_running:
            self.is_running = True
            self._keep(asyncio.create_task(self._run()))
        return future

    async def _run(self) -> None:
        while self.waiting:
            async with self.turn:
                if batch := self._take():
                    await asyncio.wait([self._keep(asyncio.create_task(self._do(batch)))], timeout=SLOW_S)
        self.is_running = False

    def _take(self) -> dict[asyncio.Future[Result], Item]:
        firsts: dict[Hashable, asyncio.Future[Result]] = {}
        for future, item in self.waiting.items():
            firsts.setdefault(self.key(item), future)
            if len(firsts) == MOST_IN_A_BATCH:
                break
        return {future: self.waiting.pop(future) for future in firsts.values()}

    async def _do(self, batch: dict[asyncio.Future[Result], Item]) -> None:
        try:
            results = await self.in_thread(partial(self.work, list(batch.values())))
        except Exception as error:
            is_outage = isinstance(error, OperationalError) and not isinstance(error, LockTimedOut)
            # One item may be to blame, and must not fail the others. So each is tried alone, for a while.
            may_split, until = len(batch) > 1 and not is_outage, time.monotonic() + LOCK_WAIT_S
            for future, item in batch.items():
                if may_split and time.monotonic() < until:
                    await self._do({future: item})
                elif not future.cancelled():
                    future.set_exception(error)
        else:
            for future, result in zip(batch, results, strict=True):
                if not future.cancelled():
                    future.set_result(result)

    def _keep(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        """Hold a task until it ends, because the event loop does not."""
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        return task

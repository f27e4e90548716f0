"""Sends the outbox. All calls wait on one event loop, so a slow wallet holds up only its own."""

import asyncio
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from django.conf import settings
from django.db import OperationalError, connections
from django.utils import timezone

from common.outages import log_outage
from common.threads import InThread, with_connection
from settlement.models import Operator, WalletCall
from settlement.wallets import calls, debits, outbox
from settlement.wallets.client import Endpoint, OperatorClient
from tables import outbound_pause

logger = logging.getLogger(__name__)

T = TypeVar("T")

#: The longest pause between looks at the outbox, and the same if no operator is seamless.
IDLE_S, UNUSED_S = 0.1, 1
#: An answer ends the pause, but only after this long, so that answers are stored in batches.
BATCH_S = 0.02
#: After this many unknown answers in a row, only one call at a time is tried. A few calls that always fail
#: must not hold up the rest, and their own back-off already spares the wallet.
OPENS_AFTER = 100


class Sender:
    def __init__(self, in_thread: InThread) -> None:
        self.in_thread = in_thread
        self.clients: dict[int, OperatorClient] = {}
        self.in_flight: dict[asyncio.Task[None], int] = {}
        self.answered: list[outbox.Try] = []

    async def turn(self) -> float:
        """Start the calls that are ready and record the answers so far. Return how long to pause."""
        now = timezone.now()
        operators = await self.in_thread(partial(outbox.seamless_operators, now))
        has_work = any(operator.abandoned_debit or operator.next_call for operator in operators)
        if has_work and await self.in_thread(outbound_pause.is_paused):
            operators = []
        for operator in operators:
            if operator.abandoned_debit:
                await self.in_thread(partial(debits.roll_back_abandoned, operator.wallet_calls.all(), now))
            if operator.next_call:
                await self.start_calls(operator)
        await self.record()
        return IDLE_S if operators else UNUSED_S

    async def start_calls(self, operator: Operator) -> None:
        if operator.pk not in self.clients:
            self.clients[operator.pk] = OperatorClient(operator.pk, opens_after=OPENS_AFTER)
        client, now = self.clients[operator.pk], timezone.now()
        endpoint = Endpoint.of(operator, now)
        breaker = client.breaker
        # Each failure in a row takes a connection out of use, so a wallet that hangs gets no second wave.
        usable = 1 if breaker.is_open else max(settings.WALLET_CONNECTIONS - breaker.failures, 1)
        room = usable - Counter(self.in_flight.values())[operator.pk]
        if not (room > 0 and endpoint.can_sign() and breaker.admit(time.monotonic(), endpoint.timeout_s)):
            return
        # The last connection must not go to the same few calls that always fail.
        claim = partial(outbox.claim, operator, limit=room, now=now, least_tried=usable == 1)
        for call, body in await self.in_thread(claim):
            task = asyncio.create_task(self.send(client, endpoint, call, body))
            self.in_flight[task] = operator.pk
            task.add_done_callback(self.in_flight.pop)

    async def send(
        self, client: OperatorClient, endpoint: Endpoint, call: WalletCall, body: calls.Call
    ) -> None:
        assert call.due_at
        # Once its lease is over, finance may close the call, so a sender that has stalled must not send it.
        answer = await client.send(endpoint, body, within_s=(call.due_at - timezone.now()).total_seconds())
        self.answered.append(outbox.Try(call, answer, timezone.now()))

    async def record(self) -> None:
        """Store the answers so far. If that fails, their calls are sent again."""
        tries, self.answered = self.answered, []
        if tries:
            await self.in_thread(partial(outbox.record, tries, now=timezone.now()))

    async def finish(self) -> None:
        """Wait for the calls in flight, and store their answers."""
        await asyncio.gather(*self.in_flight)
        for client in self.clients.values():
            await client.close()
        await self.record()


def run(stop: threading.Event) -> None:
    """Send calls until `stop` is set. Any number of senders can run at once."""
    with ThreadPoolExecutor(1, thread_name_prefix="outbox") as thread:
        try:
            asyncio.run(_run(stop, thread))
        finally:
            thread.submit(connections.close_all)


async def _run(stop: threading.Event, thread: ThreadPoolExecutor) -> None:
    async def in_thread(work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(thread.submit(with_connection, work))

    sender = Sender(in_thread)
    while not stop.is_set():
        pause_s: float = UNUSED_S
        try:
            pause_s = await sender.turn()
        except OperationalError as error:
            log_outage(logger, error)
        except Exception:
            logger.exception("Sending wallet calls failed, and will be tried again.")
        until_s = time.monotonic() + pause_s
        await asyncio.sleep(BATCH_S)
        while time.monotonic() < until_s and not (sender.answered or stop.is_set()):
            await asyncio.sleep(BATCH_S if sender.in_flight else IDLE_S)
    with suppress(OperationalError):
        await sender.finish()

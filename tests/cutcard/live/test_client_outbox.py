import asyncio
import json

import pytest

from cutcard.live.client_outbox import MAX_BACKLOG_CHARACTERS, Client

QUARTER = "x" * (MAX_BACKLOG_CHARACTERS // 4)


async def test_a_client_that_falls_too_far_behind_is_told_so_and_sent_no_more():
    sent = asyncio.Queue()
    async with asyncio.timeout(None) as deadline:
        client = Client(deadline)
        for _ in range(10):
            client.push(QUARTER)
        await client.write(sent.put)
    *messages, last = (sent.get_nowait() for _ in range(sent.qsize()))
    assert (len(messages), json.loads(last)["code"]) == (4, "TOO_SLOW")


async def test_a_client_that_reads_nothing_is_hung_up_on():
    async def serve():
        async with asyncio.timeout(None) as deadline:
            client = Client(deadline)
            client.push(QUARTER * 5)
            await client.write(lambda text: asyncio.Future())

    with pytest.raises(TimeoutError):
        await serve()

import asyncio
import gc
from contextlib import suppress

import msgspec
import pytest

from cutcard.live.hub import Hub


@pytest.mark.parametrize("payload", [b'{"type": "card", "version": 1}', b"unreadable"])
async def test_garbage_is_collected_again_once_a_broadcast_is_written(payload):
    with suppress(msgspec.DecodeError):
        Hub().deliver([("table:B1", payload)])
    assert not gc.isenabled()
    await asyncio.sleep(0)
    assert gc.isenabled()

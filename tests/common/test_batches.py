import asyncio

from django.db import OperationalError

from common import batches
from common.outages import LockTimedOut


def batcher(work, **options):
    async def in_thread(call):
        seen.append(call.args[0])
        if call.args[0] == ["slow"]:
            await asyncio.Future()
        return call()

    seen = []
    return batches.Batcher(work, in_thread, turn=asyncio.Lock(), **options), seen


def submit_all(to, items):
    return asyncio.gather(*map(to.submit, items), return_exceptions=True)


async def test_what_waits_together_runs_together_but_never_two_with_one_key(monkeypatch):
    monkeypatch.setattr(batches, "MOST_IN_A_BATCH", 3)
    shouter, seen = batcher(lambda words: [word.upper() for word in words], key=lambda word: word[0])

    assert await submit_all(shouter, ["a1", "a2", "b1", "c1", "d1"]) == ["A1", "A2", "B1", "C1", "D1"]
    assert seen == [["a1", "b1", "c1"], ["a2", "d1"]]


async def test_an_item_that_fails_its_batch_fails_alone():
    for error in (ValueError(), LockTimedOut()):

        def work(items, error=error):
            if "bad" in items:
                raise error
            return items

        assert await submit_all(batcher(work)[0], ["a", "bad", "c"]) == ["a", error, "c"]


async def test_an_outage_fails_a_batch_at_once():
    def work(items):
        raise outage

    outage, (failing, seen) = OperationalError(), batcher(work)

    assert (await submit_all(failing, "ab"), seen) == ([outage, outage], [["a", "b"]])


async def test_a_batch_that_hangs_is_overtaken(monkeypatch):
    monkeypatch.setattr(batches, "SLOW_S", 0)
    echo, _ = batcher(lambda items: items, key=lambda item: "all the same")

    slow = echo.submit("slow")

    assert (await echo.submit("next"), slow.done()) == ("next", False)

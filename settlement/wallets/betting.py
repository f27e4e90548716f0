"""Waits for a slip's debit, between its first check and its second, and holds no thread meanwhile."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from common.errors import Refusal
from common.threads import InThread
from settlement import bets, phrases
from settlement.models import Outcome
from settlement.slip_queue import until_unlocked
from settlement.wallets import client, debits

#: The status and the words that a player gets for each of a wallet's refusals.
REFUSALS = {
    "INSUFFICIENT_FUNDS": (422, phrases.WALLET_LACKS_FUNDS()),
    "LIMIT_REACHED": (422, phrases.WALLET_LIMIT()),
    "PLAYER_EXCLUDED": (403, phrases.WALLET_EXCLUDES()),
    "SESSION_EXPIRED": (401, phrases.WALLET_SESSION_ENDED()),
}
FIRST_LOOK_S, LONGEST_LOOK_S = 0.05, 0.4

Submit = Callable[[bets.SlipRequest], Awaitable[bets.Step]]


async def finish(
    slip: bets.SlipRequest, step: bets.Step | None, in_thread: InThread, *, submit: Submit | None = None
) -> bets.Receipt:
    """Take a slip on from a step, or from the start, to its receipt or its refusal."""
    submit = submit or (lambda slip: in_thread(partial(bets.submit, slip)))
    step = step or await submit(slip)
    while isinstance(step, debits.UnderWay):
        await _wait_for(step, slip, in_thread)
        step = await submit(slip)
    if isinstance(step, bets.Receipt):
        return step
    left_s = (step.cutoff - slip.clock()).total_seconds()
    wallet = client.for_players(slip.session.operator_id, step.call.name)
    answer = await wallet.send(step.endpoint, step.call, within_s=left_s)
    refusal = None
    if answer.outcome == Outcome.DONE:
        assert answer.balance is not None
        try:  # should this fail in any other way, the debit is abandoned
            receipt = await submit(slip._replace(paid=debits.Paid(step.pk, answer.balance)))
            assert isinstance(receipt, bets.Receipt)
            return receipt
        except Refusal as error:
            if error.code == "BUSY":  # rolling it back would need the same lock
                raise
            refusal = error
    give_up = partial(_give_up, slip, step.pk, answer, refusal)
    raise await until_unlocked(lambda: in_thread(give_up))


async def _wait_for(debit: debits.UnderWay, slip: bets.SlipRequest, in_thread: InThread) -> None:
    pause_s = FIRST_LOOK_S
    while not await in_thread(lambda: debits.has_ended(debit.pk, slip.clock())):
        await asyncio.sleep(pause_s)
        pause_s = min(2 * pause_s, LONGEST_LOOK_S)


def _give_up(slip: bets.SlipRequest, pk: int, answer: client.Answer, refusal: Refusal | None) -> Refusal:
    """End a debit that made no bet, and return the refusal for its player."""
    refusal = refusal or _why_not_paid(slip, answer)
    debits.give_up(pk, slip.session.player_id, answer, refusal, now=slip.clock())
    slip.record(refusal)
    return refusal


def _why_not_paid(slip: bets.SlipRequest, answer: client.Answer) -> Refusal:
    if answer.code:
        status, detail = REFUSALS[answer.code]
        return Refusal(answer.code, detail, status)
    if answer.was_hurried or not bets.is_open(slip.round_id, slip.clock()):
        return bets.betting_closed()
    return debits.unavailable()

"""Waits for a slip's debit, between `bets.submit` and `bets.take_paid`, and holds no thread meanwhile."""

import asyncio
from functools import partial

from common.errors import Refusal
from common.threads import InThread
from settlement import bets, phrases
from settlement.models import Outcome
from settlement.wallets import client, debits

#: The status and the words that a player gets for each of a wallet's refusals.
REFUSALS = {
    "INSUFFICIENT_FUNDS": (422, phrases.WALLET_LACKS_FUNDS()),
    "LIMIT_REACHED": (422, phrases.WALLET_LIMIT()),
    "PLAYER_EXCLUDED": (403, phrases.WALLET_EXCLUDES()),
    "SESSION_EXPIRED": (401, phrases.WALLET_SESSION_ENDED()),
}
FIRST_LOOK_S, LONGEST_LOOK_S = 0.05, 0.4


async def finish(
    slip: bets.SlipRequest, step: bets.Receipt | debits.Begun | debits.UnderWay, in_thread: InThread
) -> bets.Receipt:
    """Take a slip on from what `bets.submit` returned, to its receipt or its refusal."""
    while isinstance(step, debits.UnderWay):
        await _wait_for(step, slip, in_thread)
        step = await in_thread(partial(bets.submit, slip))
    if isinstance(step, bets.Receipt):
        return step
    left_s = (step.cutoff - slip.clock()).total_seconds()
    wallet = client.for_players(slip.session.operator_id, step.call.name)
    answer = await wallet.send(step.endpoint, step.call, within_s=left_s)
    return await in_thread(partial(_conclude, slip, step.pk, answer))


async def _wait_for(debit: debits.UnderWay, slip: bets.SlipRequest, in_thread: InThread) -> None:
    pause_s = FIRST_LOOK_S
    while not await in_thread(lambda: debits.has_ended(debit.pk, slip.clock())):
        await asyncio.sleep(pause_s)
        pause_s = min(2 * pause_s, LONGEST_LOOK_S)


def _conclude(slip: bets.SlipRequest, pk: int, answer: client.Answer) -> bets.Receipt:
    """Take the slip if the wallet said yes. Should this fail in any other way, the debit is abandoned."""
    if answer.outcome == Outcome.DONE:
        assert answer.balance is not None
        try:
            return bets.take_paid(slip, debits.Paid(pk, answer.balance))
        except Refusal as error:
            refusal = error
    elif answer.code:
        status, detail = REFUSALS[answer.code]
        refusal = Refusal(answer.code, detail, status)
    elif answer.was_hurried or not bets.is_open(slip.round_id, slip.clock()):
        refusal = bets.betting_closed()
    else:
        refusal = debits.unavailable()
    debits.give_up(pk, slip.session.player_id, answer, refusal, now=slip.clock())
    slip.record(refusal)
    raise refusal

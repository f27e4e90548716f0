"""The rules that a wallet must keep, each with the calls that test it.

A function's name, with hyphens, is its rule's name, which never changes. Its docstring is printed beside it.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import httpx

from settlement.models import Outcome
from settlement.wallets import calls
from settlement.wallets.checker.probe import Broken, Probe, named, told
from settlement.wallets.client import Endpoint, Signer, signed
from settlement.wallets.switching import new_secret

#: The most that any check has in play at once, apart from those that ask for more than there is.
LEAST_BALANCE = 20
#: A race can be won by luck, so each is run this often.
RACES = 3


async def balance(probe: Probe) -> None:
    """A signed balance call is answered 200, however often it is sent, and moves nothing."""
    call = probe.player.balance()
    await probe.applies(call, moves=0)
    await probe.repeats(call)


async def debit(probe: Probe) -> None:
    """A debit takes its amount."""
    await probe.applies(probe.player.debit(3), moves=-3)


async def whole_slip(probe: Probe) -> None:
    """A debit of several bets takes its amount, even if that is more than their stakes."""
    call = probe.player.niuniu_slip()
    what = f"A niuniu debit of {call.amount}, for stakes of 1 and 2,"
    await probe.applies(call, moves=-call.amount, what=what)


async def debit_once(probe: Probe) -> None:
    """A debit that is sent again is answered 200, and takes nothing more."""
    call = probe.player.debit(3)
    await probe.applies(call, moves=-3)
    await probe.repeats(call)


async def debit_race(probe: Probe) -> None:
    """A debit that arrives twice at the same moment is taken once."""
    for _ in range(RACES):
        what = "A debit of 2, sent twice at once,"
        answers = await probe.at_once([probe.player.debit(2)] * 2)
        # One copy may be turned away while the other is under way, but a code would say that nothing moved.
        outcomes = {answer.outcome for answer in answers}
        if Outcome.DONE not in outcomes or Outcome.REFUSED in outcomes:
            raise Broken(f"{what} {told(next(each for each in answers if each.outcome != Outcome.DONE))}")
        await probe.expect_move(-2, what)


async def parallel_debits(probe: Probe) -> None:
    """Different debits that arrive at the same moment each take their own amount."""
    debits, taken = [probe.player.debit(amount) for amount in (1, 2, 4, 8)], 0
    for call, answer in zip(debits, await probe.at_once(debits), strict=True):
        if answer.outcome == Outcome.REFUSED:
            raise Broken(f"{named(call)}, one of four that were sent at once, {told(answer)}")
        if answer.outcome == Outcome.DONE:
            taken += call.amount
        else:
            await probe.send(probe.player.rollback(call))  # as Cutcard would
    if not taken:
        raise Broken(f"Four debits were sent at once, and none was taken. The last {told(answer)}")
    await probe.expect_move(-taken, "Sending debits of 1, 2, 4 and 8 at once")


async def insufficient_funds(probe: Probe) -> None:
    """A debit of more than the balance is refused with a 4xx and INSUFFICIENT_FUNDS, and takes nothing."""
    what = "A debit of 1 more than the balance"
    answer = await probe.refuses(probe.player.debit(probe.balance + 1), what)
    if answer.code not in ("INSUFFICIENT_FUNDS", "LIMIT_REACHED"):  # so large a bet may meet a limit first
        raise Broken(f"{what} {told(answer)}")


async def rollback(probe: Probe) -> None:
    """A rollback gives back what its debit took, and leaves the round's other debits standing."""
    kept = probe.player.debit(2)
    undone = probe.player.debit(3, beside=kept)
    await probe.applies(kept, moves=-2)
    await probe.applies(undone, moves=-3)
    await probe.applies(probe.player.rollback(undone), moves=3)
    await probe.applies(probe.player.credit(kept), moves=2)


async def rollback_once(probe: Probe) -> None:
    """A rollback that is sent again is answered 200, and gives nothing more."""
    taken = probe.player.debit(3)
    await probe.applies(taken, moves=-3)
    await probe.applies(probe.player.rollback(taken), moves=3)
    await probe.repeats(probe.player.rollback(taken))


async def rollback_untaken(probe: Probe) -> None:
    """A rollback of a debit that never came, or was refused, is answered 200 and gives nothing."""
    unsent, refused = probe.player.debit(3), probe.player.debit(probe.balance + 1)
    await probe.applies(probe.player.rollback(unsent), moves=0, what="A rollback of a debit that never came")
    await probe.refuses(refused, "A debit of 1 more than the balance")
    await probe.applies(probe.player.rollback(refused), moves=0, what="A rollback of a refused debit")


async def late_debit(probe: Probe) -> None:
    """A debit that comes after its rollback takes nothing, and is refused if it is new."""
    late, taken = probe.player.debit(3), probe.player.debit(2)
    await probe.applies(probe.player.rollback(late), moves=0, what="A rollback of a debit that had not come")
    await probe.refuses(late, "A debit that came after its rollback")
    await probe.applies(taken, moves=-2)
    await probe.applies(probe.player.rollback(taken), moves=2)
    await probe.send(taken)
    await probe.expect_move(0, "A debit that was sent again after its rollback")


async def rollback_race(probe: Probe) -> None:
    """A debit and its rollback that arrive at the same moment leave the balance as it was."""
    for _ in range(RACES):
        raced = probe.player.debit(2)
        _, answer = await probe.at_once([raced, probe.player.rollback(raced)])
        if answer.outcome != Outcome.DONE:
            answer = await probe.send(probe.player.rollback(raced))  # as Cutcard would
        if answer.outcome != Outcome.DONE:
            raise Broken(f"A rollback that was sent with its debit, and then again, {told(answer)}")
        await probe.expect_move(0, "Sending a debit of 2 and its rollback at once")


async def credit(probe: Probe) -> None:
    """One credit closes all of a player's debits on a round, and adds its amount."""
    first = probe.player.debit(2)
    second = probe.player.debit(3, beside=first)
    await probe.applies(first, moves=-2)
    await probe.applies(second, moves=-3, what="A second debit on the same round")
    await probe.applies(probe.player.credit(first, second, times=2), moves=10)


async def credit_once(probe: Probe) -> None:
    """A credit that is sent again is answered 200, and adds nothing more."""
    await probe.repeats(await _play(probe, times=2))


async def zero_credit(probe: Probe) -> None:
    """A credit of 0, which ends a lost round, is answered 200."""
    await _play(probe, times=0)


async def no_session(probe: Probe) -> None:
    """A credit, a rollback and an adjust are applied though they have no session."""
    await probe.applies(probe.player.correction(await _play(probe, times=1), times=2), moves=3)
    taken = probe.player.debit(2)
    await probe.applies(taken, moves=-2)
    await probe.applies(probe.player.rollback(taken), moves=2)


async def adjust(probe: Probe) -> None:
    """An adjust adds its amount, with a round or without one."""
    await probe.applies(probe.player.correction(await _play(probe, times=0), times=2), moves=6)
    await probe.applies(probe.player.adjust(2), moves=2, what="An adjust of 2 with no round")


async def adjust_once(probe: Probe) -> None:
    """An adjust that is sent again is answered 200, and adds nothing more."""
    call = probe.player.correction(await _play(probe, times=0), times=1)
    await probe.applies(call, moves=3)
    await probe.repeats(call)


async def negative_adjust(probe: Probe) -> None:
    """A negative adjust that the balance covers takes its amount, once."""
    call = probe.player.correction(await _play(probe, times=2), times=1)
    await probe.applies(call, moves=-3)
    await probe.repeats(call)


async def signature(probe: Probe) -> None:
    """A call with a wrong signature or none gets an error, moves nothing, and does not use up its id."""
    forgeries = {"signed with another secret": _with_another_secret, "with no signature": _unsigned}
    await _forge_each_call(probe, forgeries)


async def timestamp(probe: Probe) -> None:
    """A call that was signed an hour ago gets an error, moves nothing, and does not use up its id."""
    await _forge_each_call(probe, {"signed an hour ago": _an_hour_old})


async def rotation(probe: Probe) -> None:
    """A call with two signatures is accepted if either is right, as while a secret is being replaced."""
    for place, sign in (("first", _ours_first), ("second", _ours_second)):
        what = f"A debit of 2 with the right signature {place} of two"
        await probe.applies(probe.player.debit(2), moves=-2, what=what, sign=sign)


def integer_balance(probe: Probe) -> None:
    """Every 200 has a JSON object whose balance is a whole number of minor units, such as 1050."""
    for call, answer in probe.heard:
        if answer.status == 200 and answer.balance is None:
            raise Broken(f"{named(call)} {told(answer)}")


def balance_after(probe: Probe) -> None:
    """The balance in an answer is the one after the call."""
    for call, said, read in probe.misreported:
        raise Broken(f"{named(call)} was answered with a balance of {said}, but it was then {read}.")


def no_redirect(probe: Probe) -> None:
    """No call is redirected, because Cutcard would not follow."""
    for call, answer in probe.heard:
        if 300 <= (answer.status or 0) < 400:
            raise Broken(f"{named(call)} was answered {answer.status}.")


def in_time(probe: Probe) -> None:
    """Every call is answered within the timeout."""
    for call, answer in probe.heard:
        if answer.timed_out:
            raise Broken(f"{named(call)} {told(answer)}")


Check = Callable[[Probe], Awaitable[None]]
Review = Callable[[Probe], None]

#: These run in order, after `balance`.
CHECKS: list[Check] = [
    *(debit, whole_slip, debit_once, debit_race, parallel_debits, insufficient_funds),
    *(rollback, rollback_once, rollback_untaken, late_debit, rollback_race),
    *(credit, credit_once, zero_credit, no_session),
    *(adjust, adjust_once, negative_adjust),
    *(signature, timestamp, rotation),
]
#: These send nothing, and look back over every answer.
REVIEWS: list[Review] = [integer_balance, balance_after, no_redirect, in_time]


async def _play(probe: Probe, *, times: int) -> calls.Credit:
    """Bet 3 on a round that returns so many times the stake, and return its credit."""
    bet = probe.player.debit(3)
    paid = probe.player.credit(bet, times=times)
    await probe.applies(bet, moves=-3)
    await probe.applies(paid, moves=paid.amount)
    return paid


async def _forge_each_call(probe: Probe, forgeries: Mapping[str, Signer]) -> None:
    """Send each kind of call forged, at a moment when nothing else is wrong with it, and then properly."""
    player = probe.player
    undone, won = player.debit(2), player.debit(3)
    paid = player.credit(won, times=2)
    story = [
        (player.balance(), 0),
        (undone, -2),
        (player.rollback(undone), 2),
        (won, -3),
        (paid, 6),
        (player.correction(paid, times=1), -3),
    ]
    for call, moves in story:
        for how, sign in forgeries.items():
            await probe.rejects(call, sign, how)
        await probe.applies(call, moves=moves, what=f"{named(call)}, properly signed after a forgery of it,")


def _with_another_secret(endpoint: Endpoint, call: calls.Call) -> httpx.Request:
    return signed(replace(endpoint, secrets=(new_secret(),)), call)


def _unsigned(endpoint: Endpoint, call: calls.Call) -> httpx.Request:
    request = signed(endpoint, call)
    del request.headers["webhook-signature"]
    return request


def _an_hour_old(endpoint: Endpoint, call: calls.Call) -> httpx.Request:
    return signed(endpoint, call, datetime.now(UTC) - timedelta(hours=1))


def _ours_first(endpoint: Endpoint, call: calls.Call) -> httpx.Request:
    return signed(replace(endpoint, secrets=(*endpoint.secrets, new_secret())), call)


def _ours_second(endpoint: Endpoint, call: calls.Call) -> httpx.Request:
    return signed(replace(endpoint, secrets=(new_secret(), *endpoint.secrets)), call)

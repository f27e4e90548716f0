"""Sends calls for one player, and reads the balance after each to see what it really moved."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from settlement.models import Outcome
from settlement.wallets import calls
from settlement.wallets.checker.made_up import Player
from settlement.wallets.client import Answer, Client, Endpoint, Signer, signed


class Broken(Exception):
    """The wallet has broken the rule that is being checked. The message says how."""


class Probe:
    def __init__(self, endpoint: Endpoint, player: Player) -> None:
        self.endpoint, self.player = endpoint, player
        self.clients: dict[Signer, Client] = {}
        self.heard: list[tuple[calls.Call, Answer]] = []
        #: As last read.
        self.balance = 0
        #: Each call whose answer had another balance than the one read after it, with both.
        self.misreported: list[tuple[calls.Call, int, int]] = []
        self.debits: dict[str, calls.Debit] = {}
        #: The ids of the debits that are refused, credited or rolled back.
        self.closed: set[str] = set()
        #: The sum of the amounts that were sent since the balance was last as expected, and that balance.
        self.in_doubt, self.last_sure = 0, 0

    async def send(self, call: calls.Call, sign: Signer = signed) -> Answer:
        self.in_doubt += abs(getattr(call, "amount", 0))
        if isinstance(call, calls.Debit):
            self.debits[call.id] = call
        if sign not in self.clients:
            self.clients[sign] = Client(sign)
        answer = await self.clients[sign].send(self.endpoint, call)
        self.heard.append((call, answer))
        match call, answer.outcome:
            case calls.Debit(), Outcome.REFUSED:
                self.closed.add(call.id)
            case calls.Rollback(), Outcome.DONE:
                self.closed.add(call.debit)
            case calls.Credit(), Outcome.DONE:
                self.closed.update(call.debits)
        return answer

    async def close(self) -> None:
        for client in self.clients.values():
            await client.close()

    async def read_balance(self) -> int:
        answer = await self.send(self.player.balance())
        if answer.balance is None:
            raise Broken(f"A balance call {told(answer)}")
        self.balance = answer.balance
        return self.balance

    async def expect_move(self, amount: int, what: str) -> None:
        """Check how far the balance has moved since it was last read."""
        before = self.balance
        if await self.read_balance() != before + amount:
            right = f"gone to {before + amount}" if amount else "stayed"
            raise Broken(f"{what} took the balance from {before} to {self.balance}. It should have {right}.")
        self.trust_balance()

    def trust_balance(self) -> None:
        self.in_doubt, self.last_sure = 0, self.balance

    async def applies(self, call: calls.Call, *, moves: int, what: str = "", sign: Signer = signed) -> None:
        what = what or named(call)
        answer = await self.send(call, sign)
        if answer.balance is None:
            raise Broken(f"{what} {told(answer)}")
        await self.expect_move(moves, what)
        if answer.balance != self.balance:
            self.misreported.append((call, answer.balance, self.balance))

    async def repeats(self, call: calls.Call) -> None:
        """Send a call that is done already. Its answer may have the first one's balance, or today's."""
        what = f"{named(call)}, sent again,"
        answer = await self.send(call)
        await self.expect_move(0, what)
        if answer.outcome != Outcome.DONE:
            raise Broken(f"{what} {told(answer)}")

    async def refuses(self, debit: calls.Debit, what: str) -> Answer:
        answer = await self.send(debit)
        await self.expect_move(0, what)
        if answer.outcome != Outcome.REFUSED:
            raise Broken(f"{what} {told(answer)}")
        return answer

    async def rejects(self, call: calls.Call, sign: Signer, how: str) -> None:
        what = f"{named(call)} {how}"
        answer = await self.send(call, sign)
        await self.expect_move(0, what)
        if (answer.status or 0) < 400:
            raise Broken(f"{what} {told(answer)}")

    async def at_once(self, several: Sequence[calls.Call]) -> list[Answer]:
        # Connections are opened first, so that no handshake spaces the calls out.
        await asyncio.gather(*(self.send(self.player.balance()) for _ in several))
        return await asyncio.gather(*map(self.send, several))

    async def put_back(self, balance: int) -> bool:
        """Close the open debits and bring the balance to this, in whichever way the wallet allows.

        Return False, and make up no difference, if the balance has moved further than the calls can explain.
        """
        most = 2 * self.in_doubt  # a broken wallet may apply an amount twice
        is_explained = abs(await self.read_balance() - self.last_sure) <= most
        await self._roll_back_open_debits()
        for way in (self._bet, self._adjust):
            if is_explained and self.balance != balance:
                with suppress(Broken):
                    await way(balance - self.balance)
                await self.read_balance()
                await self._roll_back_open_debits()
        self.trust_balance()
        return is_explained

    async def _roll_back_open_debits(self) -> None:
        if left_open := [debit for debit in self.debits.values() if debit.id not in self.closed]:
            for debit in left_open:
                await self.send(self.player.rollback(debit))
                self.closed.add(debit.id)
            await self.read_balance()

    async def _bet(self, net: int) -> None:
        """Win or lose this much. It goes before an adjust, as it also evens out the operator's revenue."""
        debit = self.player.debit(max(-net, 1))
        await self.applies(debit, moves=-debit.amount)
        await self.send(self.player.credit(debit, times=0, more=debit.amount + net))

    async def _adjust(self, amount: int) -> None:
        await self.send(self.player.adjust(amount))


def named(call: calls.Call) -> str:
    article = "An" if isinstance(call, calls.Adjust) else "A"
    return f"{article} {call.name} " + (f"of {call.amount}" if hasattr(call, "amount") else "call")


def told(answer: Answer) -> str:
    """Return the end of a sentence that says how a call was answered."""
    if answer.status is None:
        return f"got no answer: {answer.text}"
    return f"was answered {answer.status}" + (f": {answer.text}" if answer.text else ", with no body.")

"""The calls of made-up rounds. They agree with each other as real ones do, since a wallet may check that."""

import secrets
from dataclasses import dataclass

from msgspec.structs import replace

from settlement.wallets import calls

GAME, SPOT = "baccarat", "player"
#: Far above any real round's or bet's id, and within what JavaScript counts exactly.
FIRST_ID = 10**15


@dataclass(frozen=True)
class Player:
    external_id: str
    currency: str
    session: str | None
    table: str

    def balance(self) -> calls.Balance:
        return calls.Balance(calls.new_id(), self.external_id, self.currency, self.session)

    def adjust(self, amount: int) -> calls.Adjust:
        return calls.Adjust(calls.new_id(), self.external_id, self.currency, amount, "adjustment")

    def rollback(self, debit: calls.Debit) -> calls.Rollback:
        call_id = calls.id_from(debit.id, "rollback")
        return calls.Rollback(call_id, self.external_id, self.currency, debit.id, debit.amount)

    def debit(self, amount: int, *, beside: calls.Debit | None = None) -> calls.Debit:
        """Return a debit on a new round, or on the same round as another."""
        round_id = beside.round if beside else _new_number()
        return calls.Debit(
            id=calls.new_id(),
            external_id=self.external_id,
            currency=self.currency,
            amount=amount,
            session=self.session,
            round=round_id,
            round_key=f"checkwallet-{round_id}",
            table=self.table,
            game=GAME,
            bets=[calls.Stake(SPOT, amount, amount)],
        )

    def niuniu_slip(self) -> calls.Debit:
        """Return a debit of two bets, one of which holds more than its stake."""
        bets = [calls.Stake("p1_equal", 1, 1), calls.Stake("p2_double", 2, 6)]
        return replace(self.debit(sum(bet.held for bet in bets)), game="niuniu", bets=bets)

    def credit(self, *debits: calls.Debit, times: int = 1, more: int = 0) -> calls.Credit:
        """Return the credit of a round in which each bet returns so many `times` its stake, and `more`."""
        bets = [_finished(_new_number(), debit.amount, debit.amount * times + more) for debit in debits]
        return calls.Credit(
            id=calls.new_id(),
            external_id=self.external_id,
            currency=self.currency,
            amount=sum(bet.returned for bet in bets),
            debits=[debit.id for debit in debits],
            round=debits[0].round,
            round_key=debits[0].round_key,
            table=self.table,
            game=GAME,
            bets=bets,
        )

    def correction(self, credit: calls.Credit, *, times: int) -> calls.Adjust:
        """Return the adjust after which each of a credit's bets has returned so many `times` its stake."""
        bets = [_finished(bet.id, bet.stake, bet.stake * times) for bet in credit.bets]
        amount = sum(bet.returned for bet in bets) - credit.amount
        who = calls.new_id(), self.external_id, self.currency
        return calls.Adjust(*who, amount, "correction", credit.round, bets)


def _new_number() -> int:
    return FIRST_ID + secrets.randbelow(FIRST_ID)


def _finished(bet_id: int, stake: int, returned: int) -> calls.FinishedBet:
    return calls.FinishedBet(
        spot=SPOT,
        stake=stake,
        held=stake,
        id=bet_id,
        status="won" if returned > stake else "lost" if returned < stake else "push",
        returned=returned,
        refund_reason=None,
    )

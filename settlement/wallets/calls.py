"""The bodies of the five calls to an operator's wallet, and of its answers. Amounts are in minor units."""

import hashlib
import secrets
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

#: The largest integer that a JavaScript client can represent exactly.
MAX_BALANCE = 2**53 - 1

Reason = Literal["correction", "void", "adjustment"]
RefusalCode = Literal["INSUFFICIENT_FUNDS", "LIMIT_REACHED", "PLAYER_EXCLUDED", "SESSION_EXPIRED"]


class Stake(Struct):
    """One bet of a slip. `held` is what it takes from the wallet, which at niuniu is more than its stake."""

    spot: str
    stake: int
    held: int


class FinishedBet(Stake):
    """A bet as this call leaves it. `returned` is all that has come back, the stake included."""

    id: int
    status: Literal["won", "lost", "push", "refunded"]
    returned: int
    refund_reason: Literal["late", "cancelled", "incomplete"] | None


class Call(Struct, omit_defaults=True):
    #: The last segment of the URL.
    name: ClassVar[str]

    id: str
    external_id: str
    currency: str


class Balance(Call):
    """Read the player's balance. It moves nothing."""

    name = "balance"

    session: str | None


class Debit(Call):
    """Take `amount` for a slip of bets, or refuse it."""

    name = "debit"

    amount: Annotated[int, Meta(gt=0)]
    session: str | None
    round: int
    round_key: str
    table: str
    game: str
    bets: list[Stake]


class Rollback(Call):
    """Give a debit back if it was taken. If it has not come yet, refuse it when it does."""

    name = "rollback"

    debit: str
    amount: Annotated[int, Meta(gt=0)]


class Credit(Call):
    """Add all that a player's bets on one round return, which is 0 if they lost. It closes `debits`."""

    name = "credit"

    amount: Annotated[int, Meta(ge=0)]
    debits: list[str]
    round: int
    round_key: str
    table: str
    game: str
    bets: list[FinishedBet]


class Adjust(Call):
    """Add `amount`, which may be negative and is never 0. Finance's own adjustment has no round."""

    name = "adjust"

    amount: int
    reason: Reason
    round: int | None = None
    bets: list[FinishedBet] = []


class Done(Struct):
    """The call is applied, now or before. `balance` is the player's balance now, and may be negative."""

    balance: Annotated[int, Meta(ge=-MAX_BALANCE, le=MAX_BALANCE)]


class Refused(Struct):
    """The call is not applied, and has moved nothing."""

    code: RefusalCode


def new_id() -> str:
    return secrets.token_hex(16)


def id_from(*causes: object) -> str:
    """Return the id of a call that follows from something else, such as a rollback from its debit.

    A database that is restored from a backup makes the same call again, and the wallet then knows its id.
    """
    return hashlib.md5(":".join(map(str, causes)).encode(), usedforsecurity=False).hexdigest()

"""Checks the fields that a money call does not have, but that say which money moves, or which way.

A caller who sends `"currency": "JPY"` or `"type": "withdrawal"` believes that it counts. Ignoring one that
contradicts the call would move the wrong money.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from common.errors import Refusal
from cutcard.api import phrases

# Names and values are compared in lower case, without punctuation: `currencyCode` is `currency_code`.
CURRENCY_FIELDS = {"currency", "currencycode", "currencyid", "currencyiso", "ccy", "cur", "curr", "asset"}
DIRECTION_FIELDS = {
    prefix + name
    for prefix in ("", "transfer", "transaction", "tx", "txn", "operation")
    for name in ("type", "direction", "kind", "action")
} | {"operation", "op"}
INTO_WALLET = frozenset({"deposit", "credit", "in", "transferin", "cashin", "payin", "buyin", "topup", "add"})
OUT_OF_WALLET = frozenset(
    {"withdrawal", "withdraw", "debit", "out", "transferout", "cashout", "deduct", "subtract"}
)
TAKING_BACK = frozenset({"cancel", "refund", "rollback", "void", "reverse", "undo", "remove", "cashout"})
#: Flags that choose between the two directions, so that false says as much as true.
TWO_WAY_FLAGS = {"deposit", "withdrawal", "withdraw"}


class Direction(NamedTuple):
    """Which way a call moves money, as the words that agree with it and those that contradict it."""

    explanation: str
    agreeing: frozenset[str]
    contradicting: frozenset[str]


DEPOSIT = Direction("A positive amount deposits, and a negative one withdraws", INTO_WALLET, OUT_OF_WALLET)
WITHDRAWAL = Direction(DEPOSIT.explanation, OUT_OF_WALLET, INTO_WALLET)
BET = Direction(
    phrases.ONLY_BETS(),
    frozenset({"bet", "stake", "wager", "place", "debit"}),
    INTO_WALLET - {"add"} | TAKING_BACK,
)


def check(unknown: Mapping[str, object], *, currency: str, direction: Direction) -> list[str]:
    """Refuse a field that contradicts the call. Return the paths of those that say nothing that we know."""
    ignored = []
    for path, value in unknown.items():
        name = _plain(path.rpartition(".")[2])
        if name in CURRENCY_FIELDS and (code := _currency_code(value)):
            if code != currency:
                raise Refusal("CURRENCY_MISMATCH", phrases.OTHER_CURRENCY(path=path, currency=currency))
        elif value is False and name.removeprefix("is") in TWO_WAY_FLAGS & direction.agreeing:
            detail = phrases.FLAG_IS_FALSE(rule=direction.explanation, path=path)
            raise Refusal("DIRECTION_MISMATCH", detail, 422)
        elif (word := _direction_word(name, value)) in direction.contradicting:
            detail = phrases.FIELD_CONTRADICTS(rule=direction.explanation, path=path, word=word)
            raise Refusal("DIRECTION_MISMATCH", detail, 422)
        elif word not in direction.agreeing:
            ignored.append(path)
    return ignored


def _currency_code(value: object) -> str | None:
    """Return the currency that a value names. A number is the caller's own id, which we cannot check."""
    text = value.get("code") if isinstance(value, dict) else value
    return text.strip().upper() if isinstance(text, str) and not text.strip().isdigit() else None


def _direction_word(name: str, value: object) -> str | None:
    if value is True:  # such as `"isWithdrawal": true`
        return name.removeprefix("is")
    return _plain(value) if name in DIRECTION_FIELDS and isinstance(value, str) else None


def _plain(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())

"""What stacks of chips are worth, in minor units of their currency or token."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from iso4217 import Currency

from common.phrases import Text, number
from rounds.blackjack import phrases
from rounds.blackjack.message import ChipStack, Money

EXPONENTS: dict[str, int] = {each.code: each.exponent for each in Currency if each.exponent is not None}
#: For chips whose currency is not in ISO 4217.
TOKEN_EXPONENT = 2
#: A denomination's digits beyond these are a float's noise.
MAX_PLACES = 8


class Amount(NamedTuple):
    minor_units: int
    currency: str
    #: The decimal places of a minor unit. None for the currency's usual ones.
    exponent: int | None = None

    def times(self, rate: Fraction | int) -> int:
        """Multiply by a rate, and round down to whole minor units.

        The house keeps a fraction of a cent, whether the bet won or lost.
        """
        return math.floor(self.minor_units * rate)

    @property
    def major_units(self) -> Decimal:
        return major_units(*self)

    def __str__(self) -> str:
        return str(self.as_text())

    def as_text(self) -> Text:
        amount = number(self.major_units, "f")
        return phrases.AMOUNT(amount=amount, currency=self.currency) if self.currency else amount


def major_units(minor_units: int, currency: str, exponent: int | None = None) -> Decimal:
    return Decimal(minor_units).scaleb(-_places(currency, exponent))


def worth(stacks: Sequence[ChipStack], exponent: int | None = None) -> Amount | None:
    """Return the total value of the chips.

    Return None unless there are chips, all of one currency, and each was read as whole minor units.
    """
    currency = currency_in(stacks)
    if currency is None or not all(stack.chips for stack in stacks):
        return None
    chips = [chip for stack in stacks for chip in stack.chips or ()]
    values = [_value(chip).scaleb(_places(currency, exponent)) for chip in chips]
    if any(chip.denomination is None for chip in chips) or any(value != int(value) for value in values):
        return None
    return Amount(sum(map(int, values)), currency, exponent)


def currency_in(stacks: Iterable[ChipStack]) -> str | None:
    """Return the currency of the chips whose value was read, or None unless they have exactly one."""
    currencies = {chip.currency for chip in read_chips(stacks)}
    return currencies.pop() if len(currencies) == 1 else None


def exponent_for(stacks: Sequence[ChipStack]) -> int | None:
    """Return the decimal places in which to count these chips, or None if ISO 4217's will do.

    Nobody has agreed to round a token, so it gets one place more than its finest chip has, for 3:2 and 6:5.
    """
    if (currency := currency_in(stacks)) is None:
        return None
    finest = max(-int(_value(chip).normalize().as_tuple().exponent) for chip in read_chips(stacks))
    if currency not in EXPONENTS:
        return max(finest + 1, TOKEN_EXPONENT)
    return finest if finest > EXPONENTS[currency] else None


def read_chips(stacks: Iterable[ChipStack]) -> list[Money]:
    """Return the chips whose value was read."""
    return [chip for stack in stacks for chip in stack.chips or () if chip.denomination is not None]


def _value(chip: Money) -> Decimal:
    return _as_decimal(chip.denomination or 0)


@lru_cache(maxsize=256)
def _as_decimal(denomination: float) -> Decimal:
    return round(Decimal(str(denomination)), MAX_PLACES)


def _places(currency: str, exponent: int | None) -> int:
    return EXPONENTS.get(currency, TOKEN_EXPONENT) if exponent is None else exponent

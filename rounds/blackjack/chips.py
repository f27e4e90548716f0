"""What stacks of chips are worth, in ISO 4217 minor units."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from iso4217 import Currency

from common.phrases import Text, number
from rounds.blackjack import phrases
from rounds.blackjack.message import ChipStack, Money

EXPONENTS: dict[str, int] = {each.code: each.exponent for each in Currency if each.exponent is not None}


class Amount(NamedTuple):
    minor_units: int
    currency: str

    def times(self, rate: Fraction | int) -> int:
        """Multiply by a rate, and round down to whole minor units.

        The house keeps a fraction of a cent, whether the bet won or lost.
        """
        return math.floor(self.minor_units * rate)

    @property
    def major_units(self) -> Decimal:
        return Decimal(self.minor_units).scaleb(-EXPONENTS[self.currency])

    def __str__(self) -> str:
        return str(self.as_text())

    def as_text(self) -> Text:
        return phrases.AMOUNT(amount=number(self.major_units, ""), currency=self.currency)


def worth(stacks: Sequence[ChipStack]) -> Amount | None:
    """Return the total value of the chips.

    Return None unless there are chips, every one was read, and all are of one known currency.
    """
    chips = [chip for stack in stacks for chip in stack.chips or ()]
    if not all(stack.chips for stack in stacks) or len({chip.currency for chip in chips}) != 1:
        return None
    values = [value for chip in chips if (value := _minor_units(chip)) is not None]
    return Amount(sum(values), chips[0].currency) if len(values) == len(chips) else None


def _minor_units(chip: Money) -> int | None:
    if chip.denomination is None or chip.currency not in EXPONENTS:
        return None
    value = Decimal(str(chip.denomination)).scaleb(EXPONENTS[chip.currency])
    return int(value) if value == int(value) else None

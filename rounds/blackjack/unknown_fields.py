"""Guesses whether a field that Cutcard does not know holds money. A wrong yes costs only a finding."""

import re
from collections.abc import Container

from common.spelling import squeezed

_PAID = "pay(?!load)|paid|win(?!dow)|won|prize"
_MONEY = re.compile(f"{_PAID}|bet(?!a|ter|ween)|stake|wager|chip|denom|amount|insur|doubl|surrender|settled")
#: What an unknown field of a chip, or of a stack that is one pile of like chips, may be called.
_OF_A_CHIP = {
    "count": re.compile("count|cnt|quantity|qty|amount|num|chips|pieces|total|^n$"),
    "denomination": re.compile("val|worth|denom|amount|label|total"),
    "currency": re.compile("cur|ccy|unit|token|coin"),
}
_KEYS_OF_CHIPS = {"chips", "denomination", "currency", "lt"}


def looks_like_money(kind: str, name: str, value: object, known: Container[str]) -> bool:
    """`kind` is the kind of object that has the field, and `known` holds our names for its other fields."""
    if not value or (isinstance(value, dict) and not any(value.values())):
        return False
    name, is_nested = squeezed(name), isinstance(value, dict | list)
    match kind:
        case "chip_stack" if "chips" in known:
            return False
        case "chip" | "chip_stack":
            lacking = [each for each in _OF_A_CHIP if each not in known and (each, value) != ("count", 1)]
            return any(_OF_A_CHIP[each].search(name) for each in lacking) or _holds_chips(value)
        case "side_bet" if "stacks" not in known:
            return is_nested or type(value) in (int, float) or bool(_MONEY.search(name))
        case "round" | "dealer" if not is_nested:
            return type(value) in (int, float) and bool(re.search(_PAID, name))
        case "round" | "dealer" | "player" | "hand" | "side_bet":
            return bool(_MONEY.search(name)) or _holds_chips(value)
    return False


def _holds_chips(value: object) -> bool:
    if isinstance(value, dict):
        return any(squeezed(key) in _KEYS_OF_CHIPS or _holds_chips(value[key]) for key in value)
    return isinstance(value, list) and any(map(_holds_chips, value))

"""Compares names that programs write in different styles."""


def squeezed(name: str) -> str:
    """Return a name without its case and punctuation: `RoundOver` and `ROUND_OVER` are both `roundover`."""
    return "".join(filter(str.isalnum, name.casefold()))

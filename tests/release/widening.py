"""The only ways in which a released rule of a published schema may change. None refuses what it accepted.

- Null joins its type, or a query's parameter may be empty.
- An integer is marked `int64`, which all of Cutcard's are.
- Its pattern is respelt for JavaScript and Go, by steps that keep the meaning.
- A piece of its pattern gives way to one that matches more. What a row of pieces matches can then only grow.
"""

import json
import re

#: A released piece, the piece that may replace it, and every text that the released one matches.
WIDER_PIECES = [
    ("T", "[Tt ]", ["T"]),
    (r"\.[0-9]{3}", r"(?:\.[0-9]+)?", [f".{n:03}" for n in range(1000)]),
    ("Z", "(?:[Zz]|[+-](?:[01][0-9]|2[0-3]):?[0-5][0-9])", ["Z"]),
]
RELEASED_TIME = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T(?:[01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2}\.[0-9]{3}Z$"
_COUNTED_TEXT = re.compile(r"\^(https://)?\[\^\\u0000\]\{(\d+),(\d+)\}\$")


def only_widens(released, today):
    """Tell whether two facts of `contracts.document_facts` differ in those ways alone."""
    (was_required, *old), (is_required, *new) = released.partition("{"), today.partition("{")
    if was_required != is_required or not (old[0] and new[0]):
        return False
    old, new = json.loads("".join(old)), json.loads("".join(new))
    if new.get("allowEmptyValue") and "allowEmptyValue" not in old:
        del new["allowEmptyValue"]
    if new.get("type") == [old.get("type"), "null"]:
        new["type"] = old["type"]
    if old.get("type") == "integer" and "format" not in old:
        new = {key: value for key, value in new.items() if (key, value) != ("format", "int64")}
    return new in (old, respelt(old))


def respelt(rule):
    if "pattern" not in rule:
        return rule
    # Both say "the very end" in Python, as `$` alone does in JSON Schema.
    pattern = re.sub(r"(\$\(\?!\\n\)|\\Z)$", "$", rule["pattern"])
    if counted := _COUNTED_TEXT.fullmatch(pattern):
        prefix, least, most = counted[1], int(counted[2]), int(counted[3])
        if prefix is None:
            return rule | {"pattern": r"^[^\x00]*$", "minLength": least, "maxLength": most}
        if least == 1:
            return rule | {"pattern": rf"^{prefix}[^\x00]+$", "maxLength": len(prefix) + most}
    if pattern == RELEASED_TIME:
        for piece, wider, _ in WIDER_PIECES:
            pattern = pattern.replace(piece, wider)
    return rule | {"pattern": pattern}

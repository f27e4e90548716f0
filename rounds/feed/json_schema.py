"""Builds the events' JSON Schema from the types that `schema.parse` uses, and from each game's rules."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from common.published_schemas import allow_null, make_patterns_portable, objects
from rounds.feed import schema
from rounds.games import GAMES
from rounds.games.base import Game

Json = dict[str, Any]

DESCRIPTION = (
    "One event of Cutcard's feed. Beyond this schema: prev is less than seq, times are ones that exist,"
    " an integer of 2^53 or more has no fraction part, and text has no lone surrogate."
)


@cache
def document() -> Json:
    kinds = [
        schema.UnknownEvent,
        *schema.EVENT_TYPES.values(),
        *(game.result_type for game in GAMES.values()),
    ]
    references, definitions = msgspec.json.schema_components(kinds)
    _allow_null_for_empty(definitions)
    _publish_patterns(definitions)
    refs = dict(zip(kinds, references, strict=True))
    by_type = [_when(refs[kind], type=[name]) for name, kind in schema.EVENT_TYPES.items()]
    by_game = [
        _when({"allOf": list(_rules_of(game, refs[game.result_type]))}, game=[name])
        for name, game in GAMES.items()
    ]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Cutcard event",
        "description": DESCRIPTION,
        "allOf": [refs[schema.UnknownEvent], *by_type, *by_game],
        "$defs": definitions,
    }


def _allow_null_for_empty(definitions: Json) -> None:
    """Add the nulls that `rounds.feed.spelling` reads as an empty `data` or `history`."""
    allow_null(definitions["UnknownEvent"]["properties"]["data"])
    allow_null(definitions["SnapshotData"]["properties"]["history"])
    for kind in schema.EVENT_TYPES.values():
        data = definitions[definitions[kind.__name__]["properties"]["data"]["$ref"].rpartition("/")[2]]
        if not data["required"]:
            allow_null(data)


def _publish_patterns(definitions: Json) -> None:
    make_patterns_portable(definitions)
    # A validator in Python or PHP lets a final newline pass `$`. Only a negated class is meant to take one.
    for node in [node for node in objects(definitions) if "[^" not in node.get("pattern", "[^")]:
        node["not"] = {"pattern": r"\n"}


def _rules_of(game: Game[Any], result: Json) -> Iterator[Json]:
    """Yield the schema rules for what `schema.parse` checks once it knows the game."""
    yield _when(_data(game={"const": game.name}), type=["table.info"])
    yield _when(_data(history={"items": _fields(result=result)}), type=["table.snapshot"])

    face_up = _when(_fields(faceDown={"not": {"const": True}}), pos=sorted(game.always_face_up))
    card = _fields(pos={"enum": list(game.positions)}) | (face_up if game.always_face_up else {})
    yield _when(_fields(data=card), type=["card"])
    hands = _data(hands={"items": {"enum": list(game.hands)}, "uniqueItems": True})
    yield _when(hands if game.hands else False, type=["reveal"])

    cards = {"type": "object", **_required(**{pos: {"type": "string"} for pos in game.always_dealt})}
    whole = _when(_fields(result=_required(cards=cards)), complete=[True])
    yield _when(_fields(data=_fields(result=result) | whole), type=["round.result", "round.correct"])


def _when(then: Json | bool, **values: list[Any]) -> Json:
    return {"if": _required(**{name: {"enum": each} for name, each in values.items()}), "then": then}


def _data(**fields: Json) -> Json:
    return _fields(data=_fields(**fields))


def _fields(**fields: Json) -> Json:
    return {"properties": fields}


def _required(**fields: Json) -> Json:
    return {"properties": fields, "required": list(fields)}

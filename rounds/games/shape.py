"""Decoded JSON into typed values, with errors that name the field and never repeat what it held."""

import re
from functools import cache
from typing import TypeVar

import msgspec
from msgspec import inspect

from rounds.games.base import BadShape

T = TypeVar("T")

# msgspec gives the place of an error only as the end of its message.
_PLACE = re.compile(r" - at `\$([^`]*)`\Z")
_MISSING = re.compile(r"Object missing required field `([^`]+)`")
_STEP = re.compile(r"[^.\[\]]+")

_type_info = cache(inspect.type_info)


def convert(raw: object, type: type[T]) -> T:
    """`msgspec.convert`, raising BadShape with a path such as `video.0.auth`.

    A field that has a pattern should have a `Meta(description=...)` too, worded to follow "must be".
    """
    try:
        return msgspec.convert(raw, type)
    except UnicodeEncodeError:
        raise BadShape("", "text must be valid Unicode, with no lone surrogate") from None
    except msgspec.ValidationError as error:
        raise _explain(error, _type_info(type)) from None  # type: ignore[arg-type]


def _explain(error: msgspec.ValidationError, root: inspect.Type) -> BadShape:
    text = str(error)
    place = _PLACE.search(text)
    steps = _STEP.findall(place[1]) if place else []
    if missing := _MISSING.match(text):
        return BadShape(".".join([*steps, missing[1]]), f"{missing[1]} is required")
    path = ".".join(steps)
    if error.__cause__ is not None:  # a struct's own __post_init__ has said what is wrong
        return BadShape(path, str(error.__cause__))
    expected = root
    for step in steps:
        expected = _inside(expected, step)
    name = next((step for step in reversed(steps) if not step.isdigit()), "the value")
    if steps and steps[-1].isdigit():
        name = f"each entry of {name}"
    return BadShape(path, f"{name} must be {_wanted(expected)}")


def _inside(outer: inspect.Type, step: str) -> inspect.Type:
    match outer:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, inspect.NoneType())):
            return _inside(inner, step)
        case inspect.StructType(fields=fields) | inspect.TypedDictType(fields=fields):
            return next((field.type for field in fields if field.encode_name == step), inspect.AnyType())
        case inspect.CollectionType(item_type=item):
            return item
    return inspect.AnyType()


def _wanted(expected: inspect.Type) -> str:
    match expected:
        case inspect.Metadata(type=inspect.StrType(pattern=str()), extra_json_schema={"description": words}):
            return str(words)
        case inspect.Metadata(type=inner):
            return _wanted(inner)
        case inspect.UnionType(types=types):
            return " or ".join(_wanted(each) for each in types if not isinstance(each, inspect.NoneType))
        case inspect.LiteralType(values=(only,)):
            return str(only)
        case inspect.LiteralType(values=values):
            return "one of " + ", ".join(map(str, values))
        case inspect.EnumType(cls=choices):
            return "one of " + ", ".join(str(choice.value) for choice in choices)
        case inspect.BoolType():
            return "true or false"
        case inspect.IntType(ge=low, le=high):
            return "an integer" + _bounds(low, high)
        case inspect.StrType(min_length=low, max_length=high, pattern=pattern):
            return "text" + _bounds(low, high, " characters") + (f" matching {pattern}" if pattern else "")
        case inspect.CollectionType(min_length=low, max_length=high):
            return "an array" + _bounds(low, high, " entries")
        case inspect.StructType() | inspect.TypedDictType() | inspect.DictType():
            return "an object"
        case inspect.DateTimeType():
            return "a date and time that exists, such as 2026-09-24T03:00:30.000Z"
    return "of the documented type"


def _bounds(low: int | None, high: int | None, unit: str = "") -> str:
    if low is None:
        return "" if high is None else f" of at most {high}{unit}"
    return f" of at least {low}{unit}" if high is None else f" of {low} to {high}{unit}"

"""Decoded JSON into typed values, with errors that name the field and never repeat what it held."""

import re
from functools import cache, reduce
from typing import TypeVar

import msgspec
from msgspec import inspect


class BadShape(ValueError):
    """A result that is not shaped like this game's. `path` is dotted, from the result: `cards.P1`."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(message)
        self.path = path
        self.message = message


T = TypeVar("T")

# msgspec gives the place of an error only as the end of its message.
_PLACE = re.compile(r" - at (?P<key>`key` in )?`\$(?P<path>[^`]*)`\Z")
_MISSING = re.compile(r"Object missing required field `([^`]+)`")
_UNKNOWN = re.compile(r"Object contains unknown field ")
_STEP = re.compile(r"(?<=\[)\.\.\.|[^.\[\]]+")
#: The step into a dict, whose keys msgspec does not name.
_ANY_KEY = "..."
#: The step onto a dict's key itself.
_THE_KEY = "[key]"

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
    steps = _STEP.findall(place["path"]) if place else []
    named = [step for step in steps if step != _ANY_KEY]
    if missing := _MISSING.match(text):
        return BadShape(".".join([*named, missing[1]]), f"{missing[1]} is required")
    path = ".".join(named)
    if _UNKNOWN.match(text):
        fields = getattr(reduce(_inside, steps, root), "fields", ())
        return BadShape(path, "the only fields are " + ", ".join(field.encode_name for field in fields))
    if error.__cause__ is not None:  # a struct's own __post_init__ has said what is wrong
        return BadShape(path, str(error.__cause__))
    if place and place["key"]:
        steps.append(_THE_KEY)
    name = next((step for step in reversed(named) if not step.isdigit()), "the value")
    if steps and steps[-1] != name:
        name = f"each {'key' if steps[-1] == _THE_KEY else 'entry'} of {name}"
    return BadShape(path, f"{name} must be {_wanted(reduce(_inside, steps, root))}")


def _inside(outer: inspect.Type, step: str) -> inspect.Type:
    match outer:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, inspect.NoneType())):
            return _inside(inner, step)
        case inspect.StructType(fields=fields) | inspect.TypedDictType(fields=fields):
            return next((field.type for field in fields if field.encode_name == step), inspect.AnyType())
        case inspect.CollectionType(item_type=item):
            return item
        case inspect.TupleType(item_types=items):
            return items[int(step)]
        case inspect.DictType(key_type=key, value_type=value):
            return key if step == _THE_KEY else value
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
        case inspect.FloatType(ge=low, le=high):
            return "a number" + _bounds(low, high)
        case inspect.UUIDType():
            return "a UUID"
        case inspect.TupleType(item_types=items):
            return f"an array of {len(items)} entries"
        case inspect.DictType(min_length=low, max_length=high):
            return "an object" + _bounds(low, high, " entries")
        case inspect.StrType(min_length=low, max_length=high, pattern=pattern):
            return "text" + _bounds(low, high, " characters") + (f" matching {pattern}" if pattern else "")
        case inspect.CollectionType(min_length=low, max_length=high):
            return "an array" + _bounds(low, high, " entries")
        case inspect.StructType() | inspect.TypedDictType():
            return "an object"
        case inspect.DateTimeType():
            return "a date and time that exists, such as 2026-09-24T03:00:30.000Z"
    return "of the documented type"


def _bounds(low: float | None, high: float | None, unit: str = "") -> str:
    if low is None:
        return "" if high is None else f" of at most {high}{unit}"
    return f" of at least {low}{unit}" if high is None else f" of {low} to {high}{unit}"

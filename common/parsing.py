"""Converts decoded JSON to typed values. An error names the field, and never quotes its value."""

import re
from functools import cache, reduce
from typing import Any, TypeVar

import msgspec
from msgspec import inspect


class BadShape(ValueError):
    """A value that does not have the expected type. `path` is dotted, from the value's root: `cards.P1`."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(message)
        self.path = path
        self.message = message


T = TypeVar("T")

# msgspec gives the location of an error only as the end of its message.
_LOCATION = re.compile(r" - at (?P<key>`key` in )?`\$(?P<path>[^`]*)`\Z")
_MISSING = re.compile(r"Object missing required field `([^`]+)`")
_UNKNOWN = re.compile(r"Object contains unknown field ")
_STEP = re.compile(r"(?<=\[)\.\.\.|[^.\[\]]+")
#: The path step for a value in a dict. msgspec does not say which key it has.
_ANY_KEY = "..."
#: The path step for a dict's key itself.
_THE_KEY = "[key]"

_type_info = cache(inspect.type_info)


def convert(raw: object, type: type[T], *, strict: bool = True) -> T:
    """Call `msgspec.convert`, and on an error raise BadShape with a path such as `video.0.auth`.

    A field that has a pattern should have a `Meta(description=...)` too, worded to follow "must be".
    Without `strict`, text is read as the number or the boolean that it spells.
    """
    try:
        return msgspec.convert(raw, type, strict=strict)
    except UnicodeEncodeError:
        raise BadShape("", "text must be valid Unicode, with no lone surrogate") from None
    except msgspec.ValidationError as error:
        raise explain(error, type) from None


def explain(error: msgspec.ValidationError, type: Any) -> BadShape:
    """Put an error from converting to `type` in our own words."""
    root = _type_info(type)
    text = str(error)
    location = _LOCATION.search(text)
    steps = _STEP.findall(location["path"]) if location else []
    named = [step for step in steps if step != _ANY_KEY]
    if missing := _MISSING.match(text):
        return BadShape(".".join([*named, missing[1]]), f"{missing[1]} is required")
    path = ".".join(named)
    if _UNKNOWN.match(text):
        fields = getattr(reduce(_child_type, steps, root), "fields", ())
        return BadShape(path, "the only fields are " + ", ".join(field.encode_name for field in fields))
    if error.__cause__ is not None:  # a struct's own __post_init__ has said what is wrong
        return BadShape(path, str(error.__cause__))
    if location and location["key"]:
        steps.append(_THE_KEY)
    name = next((step for step in reversed(named) if not step.isdigit()), "the value")
    if steps and steps[-1] != name:
        name = f"each {'key' if steps[-1] == _THE_KEY else 'entry'} of {name}"
    return BadShape(path, f"{name} must be {_describe(reduce(_child_type, steps, root))}")


def _child_type(outer: inspect.Type, step: str) -> inspect.Type:
    match outer:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, inspect.NoneType())):
            return _child_type(inner, step)
        case inspect.StructType(fields=fields) | inspect.TypedDictType(fields=fields):
            return next((field.type for field in fields if field.encode_name == step), inspect.AnyType())
        case inspect.CollectionType(item_type=item):
            return item
        case inspect.TupleType(item_types=items):
            return items[int(step)]
        case inspect.DictType(key_type=key, value_type=value):
            return key if step == _THE_KEY else value
    return inspect.AnyType()


def _describe(expected: inspect.Type) -> str:
    match expected:
        case inspect.Metadata(type=inspect.StrType(pattern=str()), extra_json_schema={"description": text}):
            return str(text)
        case inspect.Metadata(type=inner):
            return _describe(inner)
        case inspect.UnionType(types=types):
            return " or ".join(_describe(each) for each in types if not isinstance(each, inspect.NoneType))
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
        case inspect.DecimalType():
            return "a number"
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
        case inspect.DateTimeType(tz=needs_zone):
            zone = ", with its zone" if needs_zone else ""
            return f"a date and time that exists{zone}, such as 2026-09-24T03:00:30.000Z"
    return "of the documented type"


def _bounds(low: float | None, high: float | None, unit: str = "") -> str:
    if low is None:
        return "" if high is None else f" of at most {high}{unit}"
    return f" of at least {low}{unit}" if high is None else f" of {low} to {high}{unit}"

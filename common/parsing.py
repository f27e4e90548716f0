"""Converts decoded JSON to typed values. An error names the field, and never quotes its value."""

import re
from functools import cache, reduce
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from common import shape_phrases as phrases
from common.phrases import EITHER, LIST, Phrase, Text, name_of


class BadShape(ValueError):
    """A value that does not have the expected type. `path` is dotted, from the value's root: `cards.P1`.

    The message is usually a Text, so a page can show it with `translated`.
    """

    def __init__(self, path: str, message: str, rule: str = "") -> None:
        super().__init__(message)
        self.path = path
        self.message = message
        #: The message without the field's name, for showing beside the field.
        self.rule = rule or message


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

    A field that has a pattern should have a description too, worded to follow "must be": see `described`.
    Without `strict`, text is read as the number or the boolean that it spells.
    """
    try:
        return msgspec.convert(raw, type, strict=strict)
    except UnicodeEncodeError:
        raise BadShape("", phrases.NOT_UNICODE()) from None
    except msgspec.ValidationError as error:
        raise explain(error, type) from None


def described(text: str) -> dict[str, Any]:
    """Return keywords for `msgspec.Meta` that say what a field must be, in schemas and in errors.

    Give it a Text if a page can show the error.
    """
    return {"description": str(text), "extra": {"text": text}}


def explain(error: msgspec.ValidationError, type: Any) -> BadShape:
    """Put an error from converting to `type` in our own words."""
    root = _type_info(type)
    text = str(error)
    location = _LOCATION.search(text)
    steps = _STEP.findall(location["path"]) if location else []
    named = [step for step in steps if step != _ANY_KEY]
    if missing := _MISSING.match(text):
        return BadShape(".".join([*named, missing[1]]), phrases.REQUIRED(name=missing[1]))
    path = ".".join(named)
    if _UNKNOWN.match(text):
        fields = getattr(reduce(_child_type, steps, root), "fields", ())
        return BadShape(path, phrases.ONLY_FIELDS(fields=LIST.join(field.encode_name for field in fields)))
    if error.__cause__ is not None:  # a struct's own __post_init__ has said what is wrong
        return BadShape(path, name_of(next(iter(error.__cause__.args), "")))
    if location and location["key"]:
        steps.append(_THE_KEY)
    name = next((step for step in reversed(named) if not step.isdigit()), phrases.THE_VALUE())
    if steps and steps[-1] != name:
        name = (phrases.EACH_KEY if steps[-1] == _THE_KEY else phrases.EACH_ENTRY)(name=name)
    expected = _describe(reduce(_child_type, steps, root))
    return BadShape(path, phrases.MUST_BE(name=name, expected=expected), phrases.RULE(expected=expected))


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
        case inspect.Metadata(extra={"text": Text() as text}):
            return text
        case inspect.Metadata(type=inspect.StrType(pattern=str()), extra_json_schema={"description": text}):
            return str(text)
        case inspect.Metadata(type=inner):
            return _describe(inner)
        case inspect.UnionType(types=types):
            return EITHER.join(_describe(each) for each in types if not isinstance(each, inspect.NoneType))
        case inspect.LiteralType(values=(only,)):
            return str(only)
        case inspect.LiteralType(values=values):
            return phrases.ONE_OF(values=LIST.join(values))
        case inspect.EnumType(cls=choices):
            return phrases.ONE_OF(values=LIST.join(choice.value for choice in choices))
        case inspect.BoolType():
            return phrases.BOOLEAN()
        case inspect.IntType(ge=low, le=high):
            return _bounded(phrases.INTEGER(), phrases.OF_VALUE, low, high)
        case inspect.FloatType(ge=low, le=high):
            return _bounded(phrases.NUMBER(), phrases.OF_VALUE, low, high)
        case inspect.DecimalType():
            return phrases.NUMBER()
        case inspect.UUIDType():
            return phrases.UUID()
        case inspect.TupleType(item_types=items):
            return phrases.OF_ENTRIES(kind=phrases.ARRAY(), bounds=len(items))
        case inspect.DictType(min_length=low, max_length=high):
            return _bounded(phrases.OBJECT(), phrases.OF_ENTRIES, low, high)
        case inspect.StrType(min_length=low, max_length=high, pattern=pattern):
            kind = _bounded(phrases.STRING(), phrases.OF_CHARACTERS, low, high)
            return phrases.MATCHING(kind=kind, pattern=pattern) if pattern else kind
        case inspect.CollectionType(min_length=low, max_length=high):
            return _bounded(phrases.ARRAY(), phrases.OF_ENTRIES, low, high)
        case inspect.StructType() | inspect.TypedDictType():
            return phrases.OBJECT()
        case inspect.DateTimeType(tz=needs_zone):
            return phrases.ZONED_TIME() if needs_zone else phrases.TIME()
    return phrases.DOCUMENTED()


def _bounded(kind: Text, phrase: Phrase, low: float | None, high: float | None) -> Text:
    if low is None:
        return kind if high is None else phrase(kind=kind, bounds=phrases.AT_MOST(most=high))
    bounds = phrases.AT_LEAST(least=low) if high is None else phrases.BETWEEN(least=low, most=high)
    return phrase(kind=kind, bounds=bounds)

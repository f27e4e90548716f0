"""Undoes what ordinary serializers do to JSON, before `common.parsing` converts it.

They write a whole number as `20.0`, an absent field as null, and a time in any of RFC 3339's forms.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from msgspec import inspect

#: An offset may also lack its colon, as `strftime` writes it.
RFC_3339 = (
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt ](?:[01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?"
    r"(?:[Zz]|[+-](?:[01][0-9]|2[0-3]):?[0-5][0-9])"
)
_IS_RFC_3339 = re.compile(RFC_3339).fullmatch
#: From here on, a float may not be the integer that was written.
INEXACT = 2**53


def read_time(text: str) -> datetime:
    """Return an RFC 3339 time in UTC, or raise ValueError.

    Digits beyond the microsecond are dropped, and a leap second is read as the last moment before it.
    """
    if not _IS_RFC_3339(text):
        raise ValueError("not an RFC 3339 time")
    is_leap = text[17:19] == "60"
    try:
        moment = datetime.fromisoformat((f"{text[:17]}59{text[19:]}" if is_leap else text).upper())
        moment = moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("beyond the calendar") from None
    if is_leap and (moment.hour, moment.minute) != (23, 59):
        raise ValueError("a leap second ends a day in UTC")
    return moment.replace(microsecond=999_999) if is_leap else moment


class Departure(NamedTuple):
    """A value that is understood, but is not written as documented. `message` never quotes the value."""

    path: str
    message: str


@dataclass
class Tidier:
    """Rewrites JSON in the form that a type expects, and keeps what it met on the way."""

    departures: list[Departure] = field(default_factory=list)
    #: The fields that the type does not have, by their dotted paths.
    unknown: dict[str, object] = field(default_factory=dict)

    def tidy(self, raw: object, kind: Any, path: str = "") -> Any:
        """Return a tidy copy of `raw`. A value that is simply wrong stays, for `convert` to refuse."""
        return self._tidy(raw, _expected(kind), path)

    def note(self, path: str, what: str) -> None:
        self.departures.append(Departure(path, f"{path} {what}"))

    def _tidy(self, raw: object, expected: inspect.Type, path: str) -> object:
        if isinstance(raw, dict) and isinstance(expected, inspect.StructType):
            return self._tidy_fields(raw, _fields(expected.cls), f"{path}." if path else "")
        if isinstance(raw, list) and isinstance(expected, inspect.ListType):
            item = _bare(expected.item_type)
            return [self._tidy(each, item, f"{path}.{index}") for index, each in enumerate(raw)]
        if isinstance(raw, float) and raw.is_integer() and abs(raw) < INEXACT and _is_integer(expected):
            self.note(path, "should be written as an integer, with no fraction or exponent")
            return int(raw)
        if isinstance(expected, inspect.DateTimeType) and isinstance(raw, str):
            with suppress(ValueError):
                return read_time(raw)
        return raw

    def _tidy_fields(self, raw: dict[str, object], fields: "Fields", prefix: str) -> dict[str, object]:
        tidy = {}
        for name, value in raw.items():
            if name not in fields:
                self.unknown[prefix + name] = tidy[name] = value
            elif value is None and not fields[name].required:
                self.note(prefix + name, "should be left out, not null")
            else:
                tidy[name] = self._tidy(value, fields[name].type, prefix + name)
        return tidy


class _Field(NamedTuple):
    type: inspect.Type
    required: bool


Fields = dict[str, _Field]


@cache
def _expected(kind: Any) -> inspect.Type:
    return _bare(inspect.type_info(kind))


@cache
def _fields(struct: Any) -> Fields:
    info = _expected(struct)
    assert isinstance(info, inspect.StructType)
    return {each.encode_name: _Field(_bare(each.type), each.required) for each in info.fields}


def _bare(expected: inspect.Type) -> inspect.Type:
    match expected:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, inspect.NoneType())):
            return _bare(inner)
    return expected


def _is_integer(expected: inspect.Type) -> bool:
    if isinstance(expected, inspect.LiteralType):
        return all(isinstance(value, int) for value in expected.values)
    return isinstance(expected, inspect.IntType)

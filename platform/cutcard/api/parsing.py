"""Parse a request's body, headers and query into typed values. A refusal names the field and the rule."""

import re
from contextlib import suppress
from datetime import date
from typing import Any, TypeVar, get_args
from urllib.parse import parse_qsl

from rest_framework.request import Request

from common.errors import Refusal
from common.leniency import Tidier
from common.parsing import BadShape, convert
from common.phrases import LABELLED
from cutcard.api import phrases
from rounds.feed import framing
from settlement.models import Currency

T = TypeVar("T")

MAX_BODY_BYTES = 64 * 1024
MAX_ID = 2**53
KEY_PATTERN = "[ -~]{1,255}"
#: The key in `request.META` of the fields that the answer names as ignored.
IGNORED_FIELDS = "cutcard.ignored_fields"
#: These may not be written `150.00`, as other integers may, since the caller probably means 15000.
MONEY = ("amount", "stake")


def invalid(detail: str, status: int = 400) -> Refusal:
    return Refusal("INVALID_REQUEST", detail, status)


def body(request: Request, shape: type[T]) -> T:
    """Parse the JSON body as `shape`. The answer will name the fields that `shape` does not have."""
    value, unknown = body_and_unknown_fields(request, shape)
    note_ignored(request, list(unknown))
    return value


def note_ignored(request: Request, paths: list[str]) -> None:
    request.META[IGNORED_FIELDS] = paths


def body_and_unknown_fields(request: Request, shape: type[T]) -> tuple[T, dict[str, object]]:
    """Parse the JSON body as `shape`, and also return its other fields by path. No body is read as `{}`."""
    raw = request.body
    if len(raw) > MAX_BODY_BYTES:
        raise invalid(phrases.TOO_LARGE(), 413)
    if raw and request.content_type.partition(";")[0].strip().lower() != "application/json":
        raise invalid(phrases.WRONG_TYPE(), 415)
    try:
        value = framing.decode(raw.removeprefix(framing.BOM)) if raw else {}
    except RecursionError:
        raise invalid(phrases.TOO_DEEP()) from None
    except ValueError as error:
        raise invalid(phrases.NOT_JSON(error=framing.why_not_json(error))) from None
    tidier = Tidier()
    try:
        parsed = convert(tidier.tidy(value, shape), shape)
    except BadShape as bad:
        fault = (
            bad.message if bad.message.startswith(bad.path) else LABELLED(label=bad.path, text=bad.message)
        )
        raise invalid(phrases.WRONG_SHAPE(fault=fault)) from None
    for path, _ in tidier.departures:
        if path.rpartition(".")[2] in MONEY:
            raise invalid(phrases.NOT_MINOR_UNITS(path=path))
    return parsed, tidier.unknown


def currency(code: str) -> Currency:
    currencies = Currency.objects.in_bulk()
    if code not in currencies:
        raise invalid(f"currency must be one of {', '.join(sorted(currencies))}.")
    return currencies[code]


def idempotency_key(request: Request) -> str:
    key: str = request.META.get("HTTP_IDEMPOTENCY_KEY", "")
    if not re.fullmatch(KEY_PATTERN, key):
        raise invalid(phrases.NO_KEY())
    return key


def text(request: Request, name: str) -> str | None:
    """Return a parameter of the query, or None if it is missing, empty or `null`."""
    # `request.GET` would decode the query in whichever charset the Content-Type header names.
    value = dict(parse_qsl(request.META.get("QUERY_STRING", ""))).get(name)
    return None if value == "null" else value


def choice(request: Request, name: str, literal: Any) -> Any:
    """Return a parameter of the query that must be one of a `Literal`'s values, or None if it is missing."""
    if (written := text(request, name)) not in (None, *get_args(literal)):
        raise invalid(f"{name} must be one of {', '.join(get_args(literal))}.")
    return written


def day(request: Request, name: str) -> date:
    """Return a date that the query must have."""
    if written := re.fullmatch(r"(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}", text(request, name) or ""):
        with suppress(ValueError):
            return date.fromisoformat(written[0])
    raise invalid(f"{name} must be a date as YYYY-MM-DD, in the years 1900 to 2999.")


def number(request: Request, name: str, *, least: int = 0, most: int = MAX_ID) -> int | None:
    """Return an integer parameter of the query, or None if it is missing, empty or `null`."""
    if (written := text(request, name)) is None:
        return None
    whole = re.fullmatch(r"([0-9]{1,16})(\.0+)?", written)
    if not (whole and least <= int(whole[1]) <= most):
        raise invalid(f"{name} must be an integer of {least} to {most}.")
    return int(whole[1])

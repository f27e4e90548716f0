"""Parses the values of an operator's settings, as people type them. A bad one raises ValidationError."""

import ipaddress
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any
from zoneinfo import available_timezones

import httpx
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from common import formats
from settlement.models import Currency

Parser = Callable[[str], Any]

SWITCH_WORDS = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(
    ["false", "no", "off", "0"], False
)
NUMBER = re.compile(r"[0-9]+\.?[0-9]*|\.[0-9]+")
GROUPED_NUMBER = re.compile(r"[1-9][0-9]{0,2}([ ,_][0-9]{3})+(\.[0-9]+)?")
#: It could be a decimal comma.
LONE_COMMA = re.compile(r"[0-9 .]*,[0-9]+")
MAX_ORIGINS = 50
MAX_URL = 500
ORIGIN = re.compile(r"https?://([a-z0-9-]+(\.[a-z0-9-]+)*|\[[0-9a-f:]+\])(:[0-9]{1,5})?")
#: What a Chinese keyboard types for digits, letters and punctuation. NFKC would also read 10² as 102.
HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    ord("\N{IDEOGRAPHIC FULL STOP}"): ord(".")
}
DEFAULT_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")


def parse_each(typed: Mapping[str, object], parsers: Mapping[str, Parser]) -> dict[str, Any]:
    """Parse each value's text with the parser of its name. Raise every fault at once, by name."""
    values, faults = {}, {}
    for name, value in typed.items():
        try:
            values[name] = parsers[name](tidy(value))
        except ValidationError as fault:
            faults[name] = fault
    if faults:
        raise ValidationError(faults)
    return values


def tidy(value: object) -> str:
    """Return a value as one line of text, with single spaces."""
    return " ".join(str(value).split())


def half_width(text: str) -> str:
    """Return the text with ASCII in place of each full-width digit, letter and mark."""
    return text.translate(HALF_WIDTH)


def with_commas(text: str) -> str:
    """Return a list's text in half width, with a comma in place of the mark that Chinese lists have."""
    return tidy(half_width(text).replace("\N{IDEOGRAPHIC COMMA}", ", "))


def is_none(text: str) -> bool:
    return text.lower() in ("", "none")


def optional(parser: Parser) -> Parser:
    return lambda text: None if is_none(text) else parser(text)


def switch(text: str) -> bool:
    if text.lower() not in SWITCH_WORDS:
        raise ValidationError(f"Write true or false, not “{text}”.")
    return SWITCH_WORDS[text.lower()]


def number(text: str, *, places: int, most: Decimal | int) -> Decimal:
    """Parse a number from 0 to `most`. Thousands may be grouped, where that can be read only one way."""
    text = half_width(text)
    if LONE_COMMA.fullmatch(text):
        raise ValidationError(
            _(
                "The comma in “%(text)s” could mark decimals or thousands. Use a point for decimals, and "
                "no comma."
            )
            % {"text": text}
        )
    digits = re.sub("[ ,_]", "", text) if GROUPED_NUMBER.fullmatch(text) else text
    if not NUMBER.fullmatch(digits) or Decimal(digits) > most:
        raise ValidationError(
            _("Write a number from 0 to %(most)s, not “%(text)s”.")
            % {"most": formats.number(most), "text": text}
        )
    decimals = digits.partition(".")[2]
    # 10.00 is ten in any currency, but 10.000 may be meant as ten thousand.
    if len(decimals.rstrip("0")) > places or len(decimals) > max(places, 2):
        fault = (
            _("“%(text)s” has too many decimals. It can have %(places)s.")
            if places
            else _("“%(text)s” has too many decimals. It can have none.")
        )
        raise ValidationError(fault % {"text": text, "places": places})
    return Decimal(digits)


def plain(value: Decimal | int | None) -> str:
    """Return a number as one would type it, with no zeros after its last decimal."""
    return "" if value is None else f"{Decimal(value).normalize():f}"


def currency(text: str) -> Currency:
    currencies = Currency.objects.order_by("code").in_bulk()
    if text.upper() not in currencies:
        raise ValidationError(
            _("There is no currency “%(text)s”. Choose from %(codes)s.")
            % {"text": text, "codes": formats.listed(currencies)}
        )
    return currencies[text.upper()]


@cache
def time_zones() -> list[str]:
    # These two are files of the server's, and name no place.
    return sorted(available_timezones() - {"localtime", "Factory"})


def time_zone(text: str) -> str:
    """Return an IANA name, or an empty one for the business's."""
    if is_none(text):
        return ""
    wanted = text.lower().replace(" ", "_")
    if zone := next((zone for zone in time_zones() if zone.lower() == wanted), None):
        return zone
    example = next((zone for zone in time_zones() if zone.lower().endswith(f"/{wanted}")), "Asia/Manila")
    raise ValidationError(f"There is no time zone “{text}”. Write an IANA name, such as {example}.")


def origins(text: str) -> list[str]:
    """Return the origins in the form that a browser sends."""
    typed = [] if is_none(text) else with_commas(text).lower().replace(",", " ").split()
    found = list(dict.fromkeys(DEFAULT_PORT.sub(r"\1\2", each.removesuffix("/")) for each in typed))
    if wrong := [each or "/" for each in found if not ORIGIN.fullmatch(each)]:
        raise ValidationError(
            _("%(text)s is no origin. Write one as https://host or https://host:port.") % {"text": wrong[0]}
        )
    if len(found) > MAX_ORIGINS:
        raise ValidationError(_("An operator can have %(most)s origins.") % {"most": MAX_ORIGINS})
    return found


def wallet_url(text: str) -> str:
    """Return the URL with no slash at its end, or an empty one. No message quotes it, as it may be secret."""
    if is_none(text):
        return ""
    try:
        url = httpx.URL(text)
        is_url = re.fullmatch(r"[\w.:-]+", url.host) and (url.port is None or 0 < url.port < 65536)
    except (httpx.InvalidURL, ValueError):
        is_url = False
    if not is_url or " " in text or url.scheme not in ("http", "https") or len(str(url)) > MAX_URL:
        raise ValidationError(
            _("Write it as https://host/path, in at most %(most)s characters, or write none.")
            % {"most": MAX_URL}
        )
    if url.userinfo or re.search("[?#]", text):
        raise ValidationError(
            _("It can have no user name, password, query or fragment. Each call is signed.")
        )
    if url.scheme == "http" and not _is_loopback(url.host):
        raise ValidationError(_("It must be https. Only localhost, 127.0.0.1 and [::1] may use http."))
    return str(url).rstrip("/")


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"

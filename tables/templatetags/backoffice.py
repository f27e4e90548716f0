"""Money, times and badges. Each is also a plain function, for a list's columns."""

from datetime import datetime
from typing import Protocol

from django import template
from django.utils import timezone
from django.utils.html import format_html

register = template.Library()

NOTHING = "—"


class Currency(Protocol):
    def format(self, minor_units: int) -> str: ...


@register.filter
def money(minor_units: int | None, currency: Currency) -> str:
    return NOTHING if minor_units is None else currency.format(minor_units)


@register.filter
def signed_money(minor_units: int | None, currency: Currency) -> str:
    return ("+" if minor_units and minor_units > 0 else "") + money(minor_units, currency)


@register.filter
def moment(at: datetime | None) -> str:
    """Date and time to the millisecond, in the business time zone."""
    return _time(at, slice(0, 23))


@register.filter
def clock(at: datetime | None) -> str:
    """The time of day alone, to the millisecond."""
    return _time(at, slice(11, 23))


@register.filter
def when(at: datetime | None) -> str:
    """Date and time to the second."""
    return _time(at, slice(0, 19))


@register.simple_tag
def badge(text: object, tone: str = "neutral") -> str:
    """The tones are neutral, good, warn, bad and info."""
    return format_html('<span class="cc-badge cc-{}">{}</span>', tone, text)


def _time(at: datetime | None, part: slice) -> str:
    if not at:
        return NOTHING
    local = timezone.localtime(at)
    text = local.isoformat(" ", "milliseconds")
    return format_html('<time datetime="{0}" title="{0}">{1}</time>', text, text[part])

"""Template tags for money, times, badges and links. Each is also a plain function, for a list's columns."""

from datetime import datetime, timedelta
from typing import Protocol
from uuid import uuid4

from django import template
from django.db.models import Model
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from common import formats
from tables import external_urls

register = template.Library()

NOTHING = "—"
UNITS = (
    (gettext_lazy("%(count)s d"), 86_400),
    (gettext_lazy("%(count)s h"), 3600),
    (gettext_lazy("%(count)s min"), 60),
    (gettext_lazy("%(count)s s"), 1),
)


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
    """Format the date and time to the millisecond, in the business time zone."""
    return _time(at, "milliseconds")


@register.filter
def clock(at: datetime | None) -> str:
    """Format the time of day alone, to the millisecond."""
    return _time(at, "milliseconds", with_day=False)


@register.filter
def when(at: datetime | None) -> str:
    """Format the date and time to the second."""
    return _time(at, "seconds")


@register.simple_tag
def badge(text: object, tone: str = "neutral") -> str:
    """Return a coloured label. The tones are neutral, good, warn, bad and info."""
    return format_html('<span class="cc-badge cc-{}">{}</span>', tone, text)


@register.simple_tag(takes_context=True)
def link(context: template.RequestContext, row: Model | None, text: object = "") -> str:
    return link_for(context.request, row, text)


def link_for(request: HttpRequest, row: Model | None, text: object = "") -> str:
    """Return a link to a row's page, or only its name if the user may not open it."""
    if row is None:
        return NOTHING
    app, model = row._meta.app_label, row._meta.model_name
    if not request.user.has_perm(f"{app}.view_{model}"):
        return format_html("{}", text or row)
    return format_html(
        '<a href="{}">{}</a>', reverse(f"admin:{app}_{model}_change", args=[row.pk]), text or row
    )


@register.inclusion_tag("backoffice/kit/form_keys.html", takes_context=True)
def form_keys(context: template.RequestContext) -> dict[str, object]:
    """Render the hidden fields of a form that goes to `actions.submit`, the CSRF token among them."""
    return {"key": uuid4(), "shown": context.get("shown")}


@register.filter
def outside_link(address: str) -> str:
    """Return an external address as a link if it is a web address, and otherwise as text."""
    if not external_urls.is_http_url(address):
        return format_html("{}", address)
    return format_html('<a href="{0}" target="_blank" rel="noopener noreferrer">{0}</a>', address)


@register.filter
def span(length: timedelta) -> str:
    """Format a duration in its largest whole unit."""
    seconds = max(0, int(length.total_seconds()))
    unit, size = next(((unit, size) for unit, size in UNITS if seconds >= size), UNITS[-1])
    return unit % {"count": seconds // size}


@register.filter
def ago(at: datetime | None) -> str:
    return _("%(span)s ago") % {"span": span(timezone.now() - at)} if at else NOTHING


@register.filter
def translated(text: object) -> str:
    return formats.translated(text)


@register.filter
def game_term(label: str) -> str:
    """Translate one of a game's own words, such as a spot's label."""
    return pgettext("game", label)


def words(code: str) -> str:
    """Turn CLOCK_SKEW into "Clock skew". Only released scripts use it: a page needs a translated label."""
    return code.replace("_", " ").capitalize()


@register.filter
def logged(value: object) -> str:
    """Put a value from the staff log into words."""
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if value in (None, "", []):
        return _("none")
    return formats.listed(value) if isinstance(value, list) else str(value)


def _time(at: datetime | None, precision: str, *, with_day: bool = True) -> str:
    if not at:
        return NOTHING
    local = timezone.localtime(at)
    time = local.time().isoformat(precision)
    return format_html(
        '<time datetime="{0}" title="{0}">{1}</time>',
        local.isoformat(" ", "milliseconds"),
        f"{formats.day(local)} {time}" if with_day else time,
    )

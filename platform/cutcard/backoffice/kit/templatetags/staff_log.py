"""Template filters that put an entry of the staff log into the reader's language."""

import json
from contextlib import suppress
from typing import NamedTuple

from django import template
from django.apps import apps
from django.db.models import TextChoices
from django.utils.dateparse import parse_datetime
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from common import formats
from cutcard.backoffice.kit import logged_names
from cutcard.backoffice.kit.templatetags.backoffice import logged, when
from rounds.models import BlackjackFinding, BlackjackRound, Status
from settlement.models import Adjustment, Decision, Operator, WalletCall
from tables.models import StaffAction, Trust

register = template.Library()

#: The names whose values are codes, with the choices that label them.
CHOICES: dict[str, list[type[TextChoices]]] = {
    "choice": [Decision.Choice],
    "ruling": [BlackjackFinding.Ruling],
    "state": [Adjustment.State, WalletCall.State],
    "status": [Status, BlackjackRound.Status, Operator.Status],
    "trust": [Trust],
}
TIMES = ("older keys end", "older secret ends", "older tokens end")
#: The names whose values were logged as a program reads them.
CODES = ("dealer_blackjack_takes", "result", "soft_17")


class Change(NamedTuple):
    label: str
    #: None where the entry has no value.
    before: str | None
    after: str | None


@register.filter
def changes(entry: StaffAction, length: int = 100_000) -> list[Change]:
    """Return what an entry changed, with each value cut to `length` characters."""
    return [
        Change(_label(name), _value(name, before, length), _value(name, after, length))
        for name, before, after in entry.changes
    ]


@register.filter
def target_kind(entry: StaffAction) -> str:
    with suppress(LookupError, ValueError):
        return str(apps.get_model(entry.target_type)._meta.verbose_name)
    return _code(entry.target_type)


def _label(name: str) -> str:
    """Label a name. One that is made up of others, such as a spot's setting, is shown as a code."""
    return str(logged_names.LABELS[name]) if name in logged_names.LABELS else _code(name)


def _value(name: str, value: object, length: int) -> str | None:
    if value is None:
        return None
    if name in TIMES and (at := parse_datetime(str(value))):
        return when(at)
    if name in CODES:
        return _code(Truncator(value if isinstance(value, str) else json.dumps(value)).chars(length))
    return Truncator(_in_words(name, value)).chars(length)


def _in_words(name: str, value: object) -> str:
    for choices in CHOICES.get(name, []):
        if value in choices.values:
            return str(choices(str(value)).label)
    match name, value:
        case "roles", str(roles) if roles:
            return formats.listed(map(_, roles.split(", ")))
        case "mqtt_key" | "mqtt_password", "(secret)":
            return _("(secret)")
        case "private", "yes":
            return logged(True)
    return logged(value)


def _code(text: str) -> str:
    return format_html("<code>{}</code>", text)

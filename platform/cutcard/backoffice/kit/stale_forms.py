"""Stops a form from acting on values that have changed since its page showed them.

A page carries what it showed: each field's stored value, and any other facts that its action depends on.
These are words, so `{% form_keys %}` has the post answered in the page's language, even if another tab has
since changed the person's choice.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from django import forms
from django.core import signing
from django.http import QueryDict
from django.utils.translation import pgettext

from common import formats
from cutcard.backoffice.kit.fields import SecretTextarea

SALT = "cutcard.shown"


class Change(NamedTuple):
    label: str
    shown: str
    now: str


def sign(form: forms.BaseForm, facts: Mapping[Any, object]) -> str:
    """Return what the page shows, for its hidden field."""
    return signing.dumps(_stored(form, facts), salt=SALT, compress=True)


def catch_up(form: forms.BaseForm, facts: Mapping[Any, object]) -> list[Change]:
    """Return what has changed since a posted form's page was made. Call it before the form is validated.

    A changed field that the person left alone gets its new value, so that sending the form again keeps both
    people's work.
    """
    shown: dict[str, str] = {}
    with suppress(signing.BadSignature):  # a script need not send it
        shown = signing.loads(form.data.get("shown", ""), salt=SALT)
    changes = []
    for name, now in _stored(form, facts).items():
        if shown.get(name, now) == now:
            continue
        field = form[name] if name in form.fields else None
        label = name if field is None else field.field.widget.attrs.get("aria-label") or field.label
        changes.append(Change(str(label), shown[name], now))
        if field is not None and _in_words(field, field.data) == shown[name]:
            _fill(form, field)
    return changes


def _stored(form: forms.BaseForm, facts: Mapping[Any, object]) -> dict[str, str]:
    fields = (field for field in form if not is_secret(field))
    stored = {field.name: _in_words(field, field.field.prepare_value(field.initial)) for field in fields}
    return stored | {str(label): str(value) for label, value in facts.items()}


def is_secret(field: forms.BoundField) -> bool:
    return isinstance(field.field.widget, forms.PasswordInput | SecretTextarea)


def _in_words(field: forms.BoundField, value: object) -> str:
    widget = field.field.widget
    if isinstance(widget, forms.CheckboxInput):
        return pgettext("checkbox", "on") if value else pgettext("checkbox", "off")
    texts = [str(each) for each in (value if isinstance(value, list) else [value]) if each not in (None, "")]
    if texts and hasattr(widget, "choices"):
        labels = {str(choice): str(label) for choice, label in widget.choices}
        texts = sorted(labels.get(text, text) for text in texts)
    return formats.listed(line for text in texts for line in text.strip().splitlines())


def _fill(form: forms.BaseForm, field: forms.BoundField) -> None:
    assert isinstance(form.data, QueryDict)
    value = field.field.prepare_value(field.initial)
    form.data = data = form.data.copy()
    values = value if isinstance(value, list) else ["" if value is None else value]
    data.setlist(field.html_name, [str(each) for each in values])

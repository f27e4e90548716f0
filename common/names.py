"""Keeps apart the names that people give to rows, such as a source's or an operator's."""

import unicodedata

from django.core.exceptions import ValidationError
from django.db.models import Model
from django.utils.translation import gettext as _


def folded(name: str) -> str:
    """Return a name without what a reader overlooks: its case, its Unicode form and its spacing."""
    visible = "".join(char for char in name if unicodedata.category(char) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def require_distinct(row: Model, field: str) -> None:
    """Raise ValidationError if a row's new name reads the same as another row's.

    A row may keep the name that it has, so a pair that is already stored stays editable. Every name is
    read, because SQLite folds only ASCII. Use it on short tables alone.
    """
    name = getattr(row, field)
    stored = dict(type(row)._default_manager.values_list("pk", field))
    if not row._state.adding and stored.pop(row.pk, None) == name:
        return
    if twin := next((other for other in stored.values() if folded(other) == folded(name)), None):
        message = _("The %(kind)s “%(name)s” already exists.") % {
            "kind": row._meta.verbose_name,
            "name": twin,
        }
        raise ValidationError({field: ValidationError(message, code="unique")})

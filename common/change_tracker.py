"""Saves only the columns of a row that have changed since it was loaded."""

from django.db.models import Model

from common import prepared


class ChangeTracker:
    """Remembers the values of some rows. Replace a JSON value to change it: an edit in place is not seen."""

    def __init__(self) -> None:
        self._saved: dict[Model, dict[str, object]] = {}

    def track(self, row: Model) -> None:
        self._saved[row] = _values(row)

    def save(self, row: Model) -> None:
        """Write a tracked row's changes now."""
        before, after = self._saved[row], _values(row)
        if changed := [name for name, value in after.items() if value != before[name]]:
            prepared.update(row, changed)
            self._saved[row] = after

    def save_all(self) -> None:
        for row in self._saved:
            self.save(row)


def _values(row: Model) -> dict[str, object]:
    return {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}

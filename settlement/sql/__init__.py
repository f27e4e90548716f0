"""All of Cutcard's hand-written SQL: the hot paths, and the audit. It is the same on PostgreSQL and SQLite.

Each statement in a `.sql` file here follows a `-- name:` line. `{name}` in a statement is another by that
name, `{for_update}` is a row lock where there are any, and a `Rows` parameter fills its `{name}` with values.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db import connection

STATEMENTS: dict[str, str] = {
    name: re.sub(r"(?m)^\s*--.*\n", "", text).strip()
    for path in Path(__file__).parent.glob("*.sql")
    for name, text in re.findall(r"(?ms)^-- name: (\w+)\n(.*?)(?=^-- name: |\Z)", path.read_text())
}


class Rows(list[Sequence[object]]):
    """The rows of a VALUES list."""


def run(name: str, /, **params: object) -> list[Any]:
    """Execute a statement and return its rows."""
    parts = {"for_update": "FOR NO KEY UPDATE" if connection.features.has_select_for_update else ""}
    values: dict[str, Any] = {}
    for key, value in params.items():
        if isinstance(value, Rows):
            cells = [{f"{key}_{r}_{c}": cell for c, cell in enumerate(row)} for r, row in enumerate(value)]
            parts[key] = ", ".join("(" + ", ".join(f"%({cell})s" for cell in row) + ")" for row in cells)
            for row in cells:
                values |= row
        elif isinstance(value, datetime):
            values[key] = connection.ops.adapt_datetimefield_value(value)
        else:
            values[key] = value
    with connection.cursor() as cursor:
        cursor.execute(_expand(name, parts), values)
        return cursor.fetchall() if cursor.description else []


def _expand(name: str, parts: dict[str, str]) -> str:
    if name in parts:
        return parts[name]
    return re.sub(r"\{(\w+)\}", lambda inner: _expand(inner[1], parts), STATEMENTS[name])

"""All of Cutcard's hand-written SQL: the hot paths, and the audit. Most of it runs on SQLite too.

Each statement in a `.sql` file here follows a `-- name:` line. In a statement, `{name}` includes the
statement with that name or a word from `DIALECTS`, and a `Rows` parameter fills its `{name}` with values.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections

from common import prepared

STATEMENTS: dict[str, str] = {
    name: re.sub(r"(?m)^\s*--.*\n", "", text).strip()
    for path in Path(__file__).parent.glob("*.sql")
    for name, text in re.findall(r"(?ms)^-- name: (\w+)\n(.*?)(?=^-- name: |\Z)", path.read_text())
}
INCLUDE = re.compile(r"\{(\w+)\}")
#: The words that differ between the databases.
DIALECTS = {
    "for_update": {"postgresql": "FOR NO KEY UPDATE", "sqlite": ""},
    "json_agg": {"postgresql": "jsonb_agg", "sqlite": "json_group_array"},
    "json_length": {"postgresql": "jsonb_array_length", "sqlite": "json_array_length"},
    "json_object": {"postgresql": "jsonb_build_object", "sqlite": "json_object"},
}


class Rows(list[Sequence[object]]):
    """The rows of a VALUES list."""


def run(name: str, /, **params: object) -> list[Any]:
    """Execute a statement and return its rows. The database plans it for these exact parameters."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(*_bind(name, params))
        return cursor.fetchall() if cursor.description else []


def run_prepared(name: str, /, **params: object) -> list[Any]:
    """Execute a prepared statement and return its rows.

    Use it for a statement that runs for every bet, and finds its few rows by the same plan each time.
    """
    return prepared.execute(*_bind(name, params))


def run_combined(name: str, /, **params: object) -> list[Any]:
    """Execute a prepared statement that only joins up several writes, to save round trips.

    SQLite cannot join them, so it runs those that the statement includes, in order. The result is that of the
    last one to return rows.
    """
    if connections[DEFAULT_DB_ALIAS].vendor == "postgresql":
        return run_prepared(name, **params)
    results = [run_prepared(step, **params) for step in INCLUDE.findall(STATEMENTS[name])]
    return next(filter(None, reversed(results)), [])


def _bind(name: str, params: dict[str, object]) -> tuple[str, dict[str, Any]]:
    db = connections[DEFAULT_DB_ALIAS]
    values: dict[str, Any] = {}
    shapes = []
    for key, value in params.items():
        if isinstance(value, Rows):
            shapes.append((key, len(value), len(value[0])))
            values |= {f"{key}_{r}_{c}": cell for r, row in enumerate(value) for c, cell in enumerate(row)}
        else:
            values[key] = value
    for key, value in values.items():
        if isinstance(value, datetime):
            values[key] = db.ops.adapt_datetimefield_value(value)
    return _expand(name, tuple(shapes), db.vendor), values


@lru_cache(maxsize=1024)
def _expand(name: str, shapes: tuple[tuple[str, int, int], ...], vendor: str) -> str:
    if name in DIALECTS:
        return DIALECTS[name][vendor]
    for key, rows, columns in shapes:
        if key == name:
            cells = (", ".join(f"%({key}_{r}_{c})s" for c in range(columns)) for r in range(rows))
            return ", ".join(f"({row})" for row in cells)
    return INCLUDE.sub(lambda inner: _expand(inner[1], shapes, vendor), STATEMENTS[name])

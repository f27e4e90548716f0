"""All of Cutcard's hand-written SQL: the hot paths, and the audit. Most of it runs on SQLite too.

Each statement in a `.sql` file here follows a `-- name:` line. In a statement, `{name}` includes the
statement with that name or a word from `DIALECTS`. A `Rows` parameter fills its `{name}` with values, and a
`Records` parameter with a table. A bool fills it with TRUE or FALSE, which even a prepared plan knows.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from django.db import DEFAULT_DB_ALIAS, connections

from common import prepared

#: Without comments or indentation, because psycopg keeps what it has parsed only of a short statement.
STATEMENTS: dict[str, str] = {
    name: re.sub(r"(?m)^\s*--.*\n|^ +", "", text).strip()
    for path in Path(__file__).parent.glob("*.sql")
    for name, text in re.findall(r"(?ms)^-- name: (\w+)\n(.*?)(?=^-- name: |\Z)", path.read_text())
}
INCLUDE = re.compile(r"\{(\w+)\}")
#: The words that differ between the databases.
DIALECTS = {
    "for_update": {"postgresql": "FOR NO KEY UPDATE", "sqlite": ""},
    "is_one_of": {"postgresql": "= ANY (ARRAY", "sqlite": "IN (SELECT * FROM"},  # the statement closes it
    "skip_locked": {"postgresql": "SKIP LOCKED", "sqlite": ""},
    "json_agg": {"postgresql": "jsonb_agg", "sqlite": "json_group_array"},
    "json_object_agg": {"postgresql": "json_object_agg", "sqlite": "json_group_object"},
    "json_length": {"postgresql": "jsonb_array_length", "sqlite": "json_array_length"},
    "json_type": {"postgresql": "jsonb", "sqlite": "text"},
    "json_object": {"postgresql": "jsonb_build_object", "sqlite": "json_object"},
}


class Rows(list[Sequence[object]]):
    """The rows of a VALUES list.

    If a statement has the parameter's name, that is repeated for each row, with `%(name_0)s` its first value.
    """


class Records(list[msgspec.Struct]):
    """A table of structs, whose fields are integers and strings. It may not be empty.

    It is sent as one JSON value, so that one prepared statement serves any number of rows.
    """


#: What a parameter puts into a statement's text: the size of `Rows`, the struct of `Records`, or a bool.
Shape = tuple[int, int] | type[msgspec.Struct] | bool


def run(name: str, /, **params: object) -> list[Any]:
    """Execute a statement and return its rows. The database plans it for these exact parameters."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(*_bind(name, params))
        return cursor.fetchall() if cursor.description else []


def run_prepared(name: str, /, **params: object) -> list[Any]:
    """Execute a prepared statement and return its rows.

    Use it for a statement that runs for every bet, and finds its few rows by the same plan each time.
    """
    records = max((len(each) for each in params.values() if isinstance(each, Records)), default=1)
    return prepared.execute(*_bind(name, params), counts_as=records)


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
    shapes: list[tuple[str, Shape]] = []
    for key, value in params.items():
        if isinstance(value, Rows):
            shapes.append((key, (len(value), len(value[0]))))
            values |= {f"{key}_{r}_{c}": cell for r, row in enumerate(value) for c, cell in enumerate(row)}
        elif isinstance(value, Records):
            shapes.append((key, type(value[0])))
            values[key] = msgspec.json.encode(value).decode()
        else:
            values[key] = value
            if isinstance(value, bool):
                shapes.append((key, value))
    for key, value in values.items():
        if isinstance(value, datetime):
            values[key] = db.ops.adapt_datetimefield_value(value)
    return _expand(name, tuple(shapes), db.vendor), values


@lru_cache(maxsize=1024)
def _expand(name: str, shapes: tuple[tuple[str, Shape], ...], vendor: str) -> str:
    if name in DIALECTS:
        return DIALECTS[name][vendor]
    match dict(shapes).get(name):
        case (rows, _) if name in STATEMENTS:
            return " ".join(STATEMENTS[name].replace(f"%({name}_", f"%({name}_{r}_") for r in range(rows))
        case (rows, columns):
            cells = (", ".join(f"%({name}_{r}_{c})s" for c in range(columns)) for r in range(rows))
            return ", ".join(f"({row})" for row in cells)
        case bool() as flag:
            return str(flag).upper()
        case type() as struct:
            return _table_of(name, struct, vendor)
    return INCLUDE.sub(lambda inner: _expand(inner[1], shapes, vendor), STATEMENTS[name])


def _table_of(name: str, struct: type[msgspec.Struct], vendor: str) -> str:
    fields = msgspec.structs.fields(struct)
    if vendor != "postgresql":
        columns = ", ".join(f"""json_extract(value, '$.{each.name}') AS "{each.name}\"""" for each in fields)
        return f"(SELECT {columns} FROM json_each(%({name})s))"
    columns = ", ".join(f'"{each.name}" {"bigint" if each.type is int else "varchar"}' for each in fields)
    # The planner expects 100 rows of any function, and would scan a small table for them. The test is always
    # true, but it is expected to leave one row, so every row is looked up by index.
    first = fields[0].name
    return (
        f"(SELECT * FROM json_to_recordset(CAST(%({name})s AS json)) AS given ({columns})"
        f' WHERE "{first}" IS NOT DISTINCT FROM "{first}")'
    )

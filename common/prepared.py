"""Queries that run for every event or bet, built once and planned once.

For a query of a row or two, the ORM takes longer to write the SQL, and PostgreSQL to plan it, than either
takes to run it. Here the SQL is kept, and on PostgreSQL sent as a prepared statement. Its values are then
sent separately from its text, which keeps face-down cards out of the server's log when a statement fails.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]

Row = TypeVar("Row")

#: Plans are discarded this often. A plan made for an empty table would keep scanning it after it has grown.
STATEMENTS_PER_PLAN = 1000
_statements: WeakKeyDictionary[object, int] = WeakKeyDictionary()


def execute(
    sql: str, params: Sequence[object] | Mapping[str, object], *, replan: bool = False, counts_as: int = 1
) -> list[Any]:
    """Run a statement and return its rows. With `replan`, it is not prepared.

    One that does the work of many `counts_as` that many, towards `STATEMENTS_PER_PLAN`.
    """
    db: Any = connections[DEFAULT_DB_ALIAS]
    if replan or db.vendor != "postgresql" or db.queries_logged:  # Django cannot log a prepared statement
        with db.cursor() as cursor:
            cursor.execute(sql, params)
            return list(cursor) if cursor.description else []

    db.close_if_health_check_failed()
    if db.connection is None:
        db.ensure_connection()
    raw = psycopg.Cursor(db.connection)  # Django's cursor inlines the parameters, so it cannot prepare
    cursor = db.make_cursor(raw)
    is_due, _statements[db.connection] = divmod(
        _statements.get(db.connection, 0) + counts_as, STATEMENTS_PER_PLAN
    )
    if is_due:
        with db.wrap_database_errors:
            db.connection.execute("DISCARD PLANS")
    cursor.execute(sql, params)
    return [] if raw.rownumber is None else raw.fetchall()


class Slot(Expression):
    """A placeholder for an argument while a query is compiled."""

    def __init__(self, index: int) -> None:
        super().__init__(Field())
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


def compiled(build: Callable[..., QuerySet[Any, Row]], *, replan: bool = False) -> Callable[..., list[Row]]:
    """Decorate a function that returns a queryset, so that it is compiled once and returns the rows.

    The queryset may be of models or of tuples. The function is called with placeholders, so it may do
    nothing with its arguments but filter by them.
    """

    @lru_cache(maxsize=256)
    def reader(arguments: int) -> Callable[[Sequence[object]], list[Row]]:
        return _reader(build(*map(Slot, range(arguments))), replan)

    return lambda *arguments: reader(len(arguments))(arguments)


def _reader(queryset: Any, replan: bool) -> Callable[[Sequence[object]], list[Any]]:
    """Return a function that runs the queryset. All work that does not depend on the rows is done now."""
    compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
    sql, slots = compiler.as_sql()
    adapt = compiler.connection.ops.adapt_datetimefield_value
    converters = compiler.get_converters([column for column, *_ in compiler.select])
    populators = get_related_populators(compiler.klass_info or {}, compiler.select, DEFAULT_DB_ALIAS)
    own = compiler.klass_info["select_fields"] if queryset._fields is None else []
    names = [compiler.select[index][0].target.attname for index in own]

    def instance(row: list[Any]) -> Model:
        made: Model = queryset.model.from_db(DEFAULT_DB_ALIAS, names, row[own[0] : own[-1] + 1])
        for populator in populators:
            populator.populate(row, made)
        for name, index in compiler.annotation_col_map.items():
            setattr(made, name, row[index])
        return made

    def read(arguments: Sequence[object]) -> list[Any]:
        arguments = [adapt(each) if isinstance(each, datetime) else each for each in arguments]
        rows = execute(
            sql, [arguments[slot.index] if isinstance(slot, Slot) else slot for slot in slots], replan=replan
        )
        return list(map(instance if own else tuple, compiler.apply_converters(rows, converters)))

    return read


def insert(row: Model) -> None:
    """Insert a new row that has an automatic id, like `row.save()`."""
    sql, fields = _insert(type(row))
    [(row.pk,)] = execute(sql, _values(row, fields))
    row._state.adding = False
    row._state.db = DEFAULT_DB_ALIAS


def update(row: Model, names: Iterable[str]) -> None:
    """Write the named fields, like `row.save(update_fields=names)`."""
    sql, fields = _update(type(row), tuple(names))
    execute(sql, _values(row, fields))


def insert_all(rows: Sequence[Model]) -> None:
    """Insert rows like `bulk_create`, but on PostgreSQL keep their values out of the statement's text.

    `executemany` is not used, because its pipeline disables the timeout that frees a frozen process's
    locks.
    """
    if len(rows) == 1:
        insert(rows[0])
    elif rows and connections[DEFAULT_DB_ALIAS].vendor == "postgresql":
        sql, fields = _insert_columns(type(rows[0]))
        execute(sql, [list(column) for column in zip(*(_values(row, fields) for row in rows), strict=True)])
    elif rows:
        type(rows[0])._default_manager.bulk_create(rows)


def update_all(rows: Sequence[Model], names: Sequence[str]) -> None:
    """Write the named fields of several rows. The rows must be locked, and must contain no secret.

    It uses an upsert, because `bulk_update` builds a CASE for every value.
    """
    if len(rows) == 1:
        update(rows[0], names)
    elif rows:
        manager = type(rows[0])._default_manager
        manager.bulk_create(rows, update_conflicts=True, unique_fields=["pk"], update_fields=names)


@cache
def _insert(model: type[Model]) -> tuple[str, list[Any]]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    marks = ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{meta.db_table}" ({columns}) VALUES ({marks}) RETURNING "{meta.pk.column}"', fields


@cache
def _insert_columns(model: type[Model]) -> tuple[str, list[Any]]:
    """Return an INSERT that takes one array for each column, and the fields of those columns."""
    _, fields = _insert(model)
    columns = ", ".join(f'"{field.column}"' for field in fields)
    # The types have no length, since a cast would truncate a long value that the column should reject.
    kinds = [field.db_type(connections[DEFAULT_DB_ALIAS]).partition("(")[0] for field in fields]
    arrays = ", ".join(f"%s::{kind}[]" for kind in kinds)
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) SELECT * FROM unnest({arrays})', fields


@cache
def _update(model: type[Model], names: tuple[str, ...]) -> tuple[str, list[Any]]:
    meta = model._meta
    fields: list[Any] = [meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = %s', [*fields, meta.pk]


def _values(row: Model, fields: list[Any]) -> list[object]:
    db = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(getattr(row, field.attname), db) for field in fields]

"""An outage, and nothing else, is an OperationalError."""

import sqlite3
from contextlib import closing

import pytest
from django.db import Error, OperationalError, connection, transaction
from django.db.utils import ConnectionHandler, NotSupportedError

from common import prepared


def is_outage(database, statement):
    with pytest.raises(Error) as raised, database.cursor() as cursor:
        cursor.execute(statement)
    return isinstance(raised.value, OperationalError)


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("condition", "passes"),
    [
        ("read_only_sql_transaction", True),
        ("deadlock_detected", True),
        ("serialization_failure", True),
        ("lock_not_available", True),
        ("query_canceled", True),
        ("disk_full", True),
        ("cannot_connect_now", True),
        ("protocol_violation", True),  # the code of PgBouncer's own errors
        ("program_limit_exceeded", False),
        ("statement_too_complex", False),
        ("configuration_limit_exceeded", False),
        ("object_not_in_prerequisite_state", False),
        ("undefined_file", False),
        ("data_corrupted", False),
        ("unique_violation", False),
    ],
)
def test_postgres_errors_are_told_apart_by_sqlstate(db, condition, passes):
    with transaction.atomic():
        assert is_outage(connection, f"DO $$ BEGIN RAISE {condition}; END $$") == passes
        transaction.set_rollback(True)


@pytest.mark.postgres
def test_a_statement_that_the_driver_refuses_to_send_is_no_outage(db):
    with pytest.raises(Error) as raised:
        prepared.execute(f"SELECT ARRAY[{', '.join(['%s'] * 65_536)}]", [1] * 65_536)
    assert not isinstance(raised.value, OperationalError)


@pytest.fixture
def sqlite(tmp_path, django_db_blocker):
    settings = {"ENGINE": "cutcard.ops.sqlite", "NAME": tmp_path / "db", "OPTIONS": {"timeout": 0}}
    with (
        django_db_blocker.unblock(),
        closing(ConnectionHandler({"default": settings})["default"]) as database,
    ):
        yield database


def test_sqlite_errors_are_told_apart_by_code(sqlite, tmp_path):
    assert not is_outage(sqlite, "SELECT abs(-9223372036854775807 - 1)")
    assert not is_outage(sqlite, "SELECT * FROM missing")
    with closing(sqlite3.connect(tmp_path / "db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert is_outage(sqlite, "CREATE TABLE busy (x)")
    sqlite.cursor().execute("PRAGMA max_page_count = 1")
    assert is_outage(sqlite, "CREATE TABLE disk_full (x)")


def test_an_old_sqlite_is_refused(sqlite, monkeypatch):
    monkeypatch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(NotSupportedError, match=r"SQLite 3\.35 or later is required \(found 3\.34\.1\)"):
        sqlite.check_database_version_supported()

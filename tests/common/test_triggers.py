"""No guarded table can be emptied. They are found by their triggers, so a new one needs no line here."""

import pytest
from django.core.management.color import no_style
from django.db import IntegrityError, connection, transaction

from tables.staff_log import Act


def run(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.mark.postgres
def test_truncate_is_refused_on_every_table_that_has_a_trigger(db):
    guarded = [
        table
        for (table,) in run("SELECT DISTINCT tgrelid::regclass::text FROM pg_trigger WHERE NOT tgisinternal")
    ]
    assert {"settlement_entry", "rounds_event", "tables_staffaction", "tables_staffloglink"} < set(guarded)
    for table in guarded:
        with pytest.raises(IntegrityError, match=f"^{table} refuses this truncate"), transaction.atomic():
            run(f"TRUNCATE {table} CASCADE")


@pytest.mark.both_databases
def test_a_flush_is_refused(admin_user, clock):
    """On SQLite it is a DELETE with no WHERE, which skips the rows of a table that has no trigger."""
    Act(None, clock()).log("sign out", admin_user)
    connection.check_constraints()  # PostgreSQL truncates no table whose checks are pending
    for table in ("tables_staffaction", "tables_staffloglink"):
        with pytest.raises(IntegrityError, match="refuses this"):
            connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), [table]))

"""Migration operations that add triggers, so that the database itself rejects changes to stored rows."""

from collections.abc import Sequence

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

REFUSE = """
CREATE OR REPLACE FUNCTION cutcard_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' refuses this ' || lower(TG_OP);
END $$
"""


def append_only(table: str) -> migrations.RunPython:
    return refuse(table, ["UPDATE", "DELETE"])


def refuse(table: str, actions: Sequence[str]) -> migrations.RunPython:
    """Return a migration operation that makes a table reject some statements.

    `actions` are a trigger's events: `DELETE`, `UPDATE` or `UPDATE OF a, b`. `TRUNCATE`, which only
    PostgreSQL has, is always rejected too. SQLite drops a table's triggers when a migration rebuilds the
    table, so such a migration must end with this operation again.
    """

    def triggers(editor: BaseDatabaseSchemaEditor) -> dict[str, str]:
        events = [*actions, "TRUNCATE"] if editor.connection.vendor == "postgresql" else actions
        return {f"{table}_no_{event.split()[0].lower()}": event for event in events}

    def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
        on_table = f" ON {table}" if editor.connection.vendor == "postgresql" else ""
        for name in triggers(editor):
            editor.execute(f"DROP TRIGGER IF EXISTS {name}{on_table}")

    def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
        drop(apps, editor)
        for name, action in triggers(editor).items():
            if editor.connection.vendor == "postgresql":
                editor.execute(REFUSE)
                # Not for each row: that would fetch and lock every bet once more as it is settled.
                body = "FOR EACH STATEMENT EXECUTE FUNCTION cutcard_refuse()"
            else:
                refusal = f"{table} refuses this {action.split()[0].lower()}"
                body = f"FOR EACH ROW BEGIN SELECT RAISE(ABORT, '{refusal}'); END"
            editor.execute(f"CREATE TRIGGER {name} BEFORE {action} ON {table} {body}")

    return migrations.RunPython(create, drop)

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from common.triggers import refuse

GUARDED = "SELECT DISTINCT tgrelid::regclass::text FROM pg_trigger WHERE tgfoid = 'cutcard_refuse'::regproc"


def refuse_truncate(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    """Add the trigger to the tables that were guarded before `refuse` gave them one."""
    if editor.connection.vendor == "postgresql":
        with editor.connection.cursor() as cursor:
            cursor.execute(GUARDED)
            for (table,) in cursor.fetchall():
                refuse(table, []).code(apps, editor)


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0007_field_mappings"),
        ("settlement", "0015_past_payouts"),
        ("tables", "0005_languages"),
    ]

    operations = [migrations.RunPython(refuse_truncate, migrations.RunPython.noop)]

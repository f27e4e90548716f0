from typing import Any

from django.db import migrations, models

from common import origin


def create(apps: Any, editor: Any) -> None:
    """Make the table and its row, unless a restore has."""
    vendor = editor.connection.vendor
    editor.execute(origin.create_table(vendor))
    here = f"{origin.PLACE[vendor]}, {origin.TIMELINE[vendor]}"
    editor.execute(f"INSERT INTO tables_origin VALUES (1, {here}, FALSE, NULL) ON CONFLICT DO NOTHING")


def drop(apps: Any, editor: Any) -> None:
    editor.execute("DROP TABLE tables_origin")


class Migration(migrations.Migration):
    dependencies = [("tables", "0006_staff_log_chain")]

    operations = [
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.RunPython(create, drop)],
            state_operations=[
                migrations.CreateModel(
                    name="Origin",
                    fields=[
                        ("id", models.IntegerField(primary_key=True, serialize=False)),
                        ("place", models.TextField()),
                        ("timeline", models.TextField()),
                        ("is_paused", models.BooleanField()),
                        ("resumed_at", models.DateTimeField(null=True)),
                    ],
                    options={"default_permissions": ()},
                )
            ],
        )
    ]

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from common.triggers import append_only, refuse

TABLE = "rounds_visionmessage"
KEPT = "id, source_id, source_table_id, kind, uuid, digest, error, mapping_id, table_name, arrived_at"


def only_empty_a_body(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        refusal = "EXECUTE FUNCTION cutcard_refuse()"
    else:
        refusal = f"BEGIN SELECT RAISE(ABORT, '{TABLE} refuses this update'); END"
    editor.execute(
        f"CREATE TRIGGER {TABLE}_no_rewrite BEFORE UPDATE ON {TABLE} FOR EACH ROW "
        f"WHEN (length(NEW.body) > 0 OR NEW.pruned_at IS NULL) {refusal}"
    )


def drop_that_trigger(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    on_table = f" ON {TABLE}" if editor.connection.vendor == "postgresql" else ""
    editor.execute(f"DROP TRIGGER {TABLE}_no_rewrite{on_table}")


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0007_field_mappings"),
    ]

    operations = [
        migrations.RunPython(migrations.RunPython.noop, append_only(TABLE).code),
        migrations.RemoveConstraint(
            model_name="visionmessage",
            name="one_copy_of_a_reject",
        ),
        migrations.AddField(
            model_name="visionmessage",
            name="pruned_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddIndex(
            model_name="blackjackround",
            index=models.Index(
                condition=models.Q(("status__in", ["review", "failed"])),
                fields=["status", "id"],
                name="blackjack_round_unusual",
            ),
        ),
        migrations.AddIndex(
            model_name="visionmessage",
            index=models.Index(
                condition=models.Q(("kind", "rejected")), fields=["id"], name="vision_message_rejected"
            ),
        ),
        migrations.AddIndex(
            model_name="visionmessage",
            index=models.Index(
                condition=models.Q(("pruned_at", None)), fields=["arrived_at"], name="vision_message_to_prune"
            ),
        ),
        migrations.AddConstraint(
            model_name="visionmessage",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "rejected"), ("pruned_at", None)),
                fields=("source", "digest"),
                name="one_copy_of_a_reject",
            ),
        ),
        refuse(TABLE, ["DELETE", f"UPDATE OF {KEPT}"]),
        migrations.RunPython(only_empty_a_body, drop_that_trigger),
    ]

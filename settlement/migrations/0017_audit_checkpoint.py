from django.db import migrations, models

import common.indexes


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0016_no_truncate"),
    ]

    operations = [
        migrations.CreateModel(
            name="AuditCheckpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.JSONField(default=dict, help_text="An `audit_steps.Position`.")),
                (
                    "version",
                    models.BigIntegerField(
                        default=0, help_text="Rises with each step, so that two audits notice."
                    ),
                ),
                (
                    "proved_at",
                    models.DateTimeField(help_text="When the last audit began that ended clean.", null=True),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddIndex(
            model_name="betchange",
            index=common.indexes.IdRangeIndex(fields=["bet"], name="bet_change_by_bet"),
        ),
    ]

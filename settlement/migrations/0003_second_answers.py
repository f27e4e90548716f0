from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def copy_reasons_from_the_log(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    log = apps.get_model("tables", "StaffAction").objects
    for model, target_type, target in [
        ("Adjustment", "adjustment", "pk"),
        ("Decision", "dispute", "dispute_id"),
    ]:
        for row in apps.get_model("settlement", model).objects.exclude(second=None):
            entries = log.filter(target_type=f"settlement.{target_type}", target_id=str(getattr(row, target)))
            answers = entries.filter(by=row.second_id, at=row.second_at, action__regex="^(approve|reject) ")
            if entry := answers.first():
                row.second_reason = entry.reason
                row.save(update_fields=["second_reason"])


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0002_guards"),
        ("settlement", "0002_guards"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="adjustment",
            name="rejection_unread",
            field=models.BooleanField(default=False, help_text="Until its proposer opens its page."),
        ),
        migrations.AddField(
            model_name="adjustment",
            name="second_reason",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="decision",
            name="rejection_unread",
            field=models.BooleanField(default=False, help_text="Until its proposer opens its page."),
        ),
        migrations.AddField(
            model_name="decision",
            name="second_reason",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AlterField(
            model_name="adjustment",
            name="at",
            field=models.DateTimeField(db_index=True),
        ),
        migrations.AddIndex(
            model_name="adjustment",
            index=models.Index(
                condition=models.Q(("rejection_unread", True)), fields=["by"], name="adjustment_unread"
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                condition=models.Q(("rejection_unread", True)), fields=["by"], name="decision_unread"
            ),
        ),
        migrations.RunPython(copy_reasons_from_the_log, migrations.RunPython.noop),
    ]

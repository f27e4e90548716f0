from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def date_the_latest_rounds(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    streams = apps.get_model("rounds", "Stream").objects.filter(pk=models.OuterRef("pk"))
    opened_at = models.Subquery(streams.values("round__created_at"))
    apps.get_model("rounds", "Inbox").objects.update(opened_at=opened_at)


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0002_guards"),
    ]

    operations = [
        migrations.AddField(
            model_name="inbox",
            name="stuck_code",
            field=models.CharField(blank=True, max_length=40),
        ),
        migrations.AddField(
            model_name="inbox",
            name="stuck_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="event",
            name="refused_stop_at",
            field=models.DateTimeField(
                help_text="When betting ended, by this unreadable event or by refused ones before it.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="inbox",
            name="barred_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="inbox",
            name="opened_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="inbox",
            name="refused_stop_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="round",
            name="deal_gaps",
            field=models.JSONField(null=True),
        ),
        migrations.RunPython(date_the_latest_rounds, migrations.RunPython.noop),
    ]

from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import tables.brokers


def expect_sessions(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A source that has been subscribed has a session at its broker, whose loss must be noticed."""
    for source in apps.get_model("tables", "Source").objects.using(schema_editor.connection.alias):
        if source.mqtt_subscriptions:
            source.mqtt_session_url = source.mqtt_url
            source.save(update_fields=["mqtt_session_url"])


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0002_guards"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="incident",
            name="stands",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="source",
            name="mqtt_5",
            field=models.BooleanField(
                default=False,
                help_text="If the broker has it. Under 3.1.1, a broker can drop a forbidden outcome without a word.",
                verbose_name="use MQTT 5",
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="mqtt_certificate",
            field=models.TextField(
                blank=True,
                help_text="In PEM form, with any intermediates after it. Only for a broker that asks for one.",
                validators=[tables.brokers.validate_certificate],
                verbose_name="client certificate",
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="mqtt_checked_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="source",
            name="mqtt_fault",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="source",
            name="mqtt_key",
            field=models.TextField(blank=True, verbose_name="client key"),
        ),
        migrations.AddField(
            model_name="source",
            name="mqtt_session_url",
            field=models.CharField(blank=True, editable=False, max_length=300),
        ),
        migrations.AddField(
            model_name="source",
            name="mqtt_state",
            field=models.CharField(
                choices=[
                    ("stopped", "Stopped"),
                    ("connecting", "Connecting"),
                    ("connected", "Connected"),
                    ("unavailable", "Unavailable"),
                ],
                default="stopped",
                editable=False,
                max_length=11,
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="retired_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="sourcetable",
            name="dismissed_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="table",
            name="missed",
            field=models.CharField(
                blank=True,
                choices=[
                    ("margin", "the safety margin was as long as what was left of its countdown"),
                    ("late", "its countdown had ended when it arrived"),
                    ("barred", "an event that ends betting had been rejected before it opened"),
                    ("no_opening", "no round.open was accepted for it"),
                    ("out_of_order", "it opened after a later round, which a restart of the stream cures"),
                    ("stopped_at_once", "an event ended its betting within the safety margin of its opening"),
                ],
                editable=False,
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="table",
            name="missed_before",
            field=models.PositiveIntegerField(default=0, editable=False),
        ),
        migrations.AddIndex(
            model_name="incident",
            index=models.Index(condition=models.Q(("stands", True)), fields=["id"], name="incident_standing"),
        ),
        migrations.AddField(
            model_name="table",
            name="round_due_since",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "digest",
                    models.CharField(
                        help_text="Of the form's key and its sender.",
                        max_length=64,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("at", models.DateTimeField(db_index=True)),
                ("answer", models.TextField(default="")),
            ],
        ),
        migrations.RunPython(expect_sessions, migrations.RunPython.noop),
    ]

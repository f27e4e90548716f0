import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from common.triggers import append_only


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0006_findings"),
        ("tables", "0005_languages"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Recovery",
            fields=[
                (
                    "rejected",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="recovery",
                        serialize=False,
                        to="rounds.visionmessage",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reprocessing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("started_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                ("position", models.BigIntegerField()),
                ("last", models.BigIntegerField()),
                ("total", models.PositiveIntegerField()),
                (
                    "recovered",
                    models.PositiveIntegerField(default=0, help_text="Rejected messages that could be read."),
                ),
                (
                    "revised",
                    models.PositiveIntegerField(default=0, help_text="Rounds that are read differently now."),
                ),
                ("unchanged", models.PositiveIntegerField(default=0)),
                (
                    "unreadable",
                    models.PositiveIntegerField(
                        default=0, help_text="Messages that this mapping cannot read."
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="visionmessage",
            name="table_name",
            field=models.CharField(max_length=64, null=True),
        ),
        migrations.CreateModel(
            name="MappingVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("body", models.TextField(help_text="The JSON that `cutcard blackjack --mapping` reads.")),
                ("created_at", models.DateTimeField()),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="mapping_versions",
                        to="tables.source",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="blackjackround",
            name="mapping",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="rounds.mappingversion",
            ),
        ),
        migrations.AddField(
            model_name="visionmessage",
            name="mapping",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="rounds.mappingversion",
            ),
        ),
        migrations.AddIndex(
            model_name="visionmessage",
            index=models.Index(fields=["source", "id"], name="vision_message_by_source"),
        ),
        migrations.AddField(
            model_name="recovery",
            name="message",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="rounds.visionmessage"
            ),
        ),
        migrations.AddField(
            model_name="reprocessing",
            name="by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="reprocessing",
            name="mapping",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="rounds.mappingversion",
            ),
        ),
        migrations.AddField(
            model_name="reprocessing",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="reprocessings", to="tables.source"
            ),
        ),
        migrations.AddConstraint(
            model_name="reprocessing",
            constraint=models.UniqueConstraint(
                condition=models.Q(("finished_at", None)),
                fields=("source",),
                name="one_reprocessing_at_a_time",
            ),
        ),
        append_only("rounds_mappingversion"),
    ]

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0004_private_tables"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="alertchannel",
            options={"verbose_name": "alert channel", "verbose_name_plural": "alert channels"},
        ),
        migrations.AlterModelOptions(
            name="incident",
            options={"verbose_name": "incident", "verbose_name_plural": "incidents"},
        ),
        migrations.AlterModelOptions(
            name="pause",
            options={"verbose_name": "pause", "verbose_name_plural": "pauses"},
        ),
        migrations.AlterModelOptions(
            name="source",
            options={"verbose_name": "source", "verbose_name_plural": "sources"},
        ),
        migrations.AlterModelOptions(
            name="sourcetable",
            options={"verbose_name": "source table", "verbose_name_plural": "source tables"},
        ),
        migrations.AlterModelOptions(
            name="staffaction",
            options={"verbose_name": "staff action", "verbose_name_plural": "staff log"},
        ),
        migrations.AlterModelOptions(
            name="table",
            options={"verbose_name": "table", "verbose_name_plural": "tables"},
        ),
        migrations.AlterField(
            model_name="alertchannel",
            name="disputes",
            field=models.BooleanField(default=True, verbose_name="disputes"),
        ),
        migrations.AlterField(
            model_name="alertchannel",
            name="incidents",
            field=models.BooleanField(default=True, verbose_name="incidents"),
        ),
        migrations.AlterField(
            model_name="alertchannel",
            name="kind",
            field=models.CharField(
                choices=[("email", "Email"), ("webhook", "Webhook")], max_length=7, verbose_name="kind"
            ),
        ),
        migrations.AlterField(
            model_name="incident",
            name="source",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="incidents",
                to="tables.source",
                verbose_name="source",
            ),
        ),
        migrations.AlterField(
            model_name="source",
            name="name",
            field=models.CharField(max_length=128, unique=True, verbose_name="name"),
        ),
        migrations.AlterField(
            model_name="source",
            name="trust",
            field=models.CharField(
                choices=[("manual", "Manual"), ("guarded", "Guarded"), ("trusted", "Trusted")],
                default="manual",
                max_length=8,
                verbose_name="trust",
            ),
        ),
        migrations.AlterField(
            model_name="sourcetable",
            name="source",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="source_tables",
                to="tables.source",
                verbose_name="source",
            ),
        ),
        migrations.AddField(
            model_name="alertchannel",
            name="error_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="incident",
            name="message_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="pause",
            name="reason_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="source",
            name="mqtt_fault_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="staffaction",
            name="reason_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="staffaction",
            name="target_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
    ]

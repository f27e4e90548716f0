from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0005_labels"),
    ]

    operations = [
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

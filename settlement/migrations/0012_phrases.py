from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0011_player_corrections"),
    ]

    operations = [
        migrations.AddField(
            model_name="dispute",
            name="answer_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="dispute",
            name="cause_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="dispute",
            name="resolution_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="refusedbet",
            name="detail_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="wallettry",
            name="text_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0003_doubtful_events"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="blackjackround",
            options={"verbose_name": "blackjack round", "verbose_name_plural": "blackjack rounds"},
        ),
        migrations.AlterModelOptions(
            name="round",
            options={"verbose_name": "round", "verbose_name_plural": "rounds"},
        ),
        migrations.AlterModelOptions(
            name="visionmessage",
            options={"verbose_name": "camera message", "verbose_name_plural": "camera messages"},
        ),
        migrations.AddField(
            model_name="blackjackfinding",
            name="message_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="revision",
            name="problem_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
    ]

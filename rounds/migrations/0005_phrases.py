from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0004_labels"),
    ]

    operations = [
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

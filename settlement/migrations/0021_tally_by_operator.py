from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0008_message_retention"),
        ("settlement", "0020_drop_old_copies"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(fields=["operator", "booked_at"], name="tally_by_operator"),
        ),
    ]

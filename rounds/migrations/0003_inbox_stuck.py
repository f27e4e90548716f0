from django.db import migrations, models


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
    ]

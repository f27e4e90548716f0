from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0004_round_due_since"),
    ]

    operations = [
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
    ]

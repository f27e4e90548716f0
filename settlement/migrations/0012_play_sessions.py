import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0011_player_corrections"),
    ]

    operations = [
        migrations.CreateModel(
            name="PlaySession",
            fields=[
                (
                    "player",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="play_session",
                        serialize=False,
                        to="settlement.player",
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("seen_at", models.DateTimeField()),
                ("checked_at", models.DateTimeField()),
                ("launch_minutes", models.PositiveSmallIntegerField(null=True)),
                ("own_minutes", models.PositiveSmallIntegerField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="operator",
            name="reality_check_minutes",
            field=models.PositiveSmallIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="playertoken",
            name="cashier_url",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="playertoken",
            name="return_url",
            field=models.TextField(blank=True, db_default=""),
        ),
    ]

import django.db.models.deletion
from django.db import migrations, models

# They are marked as seen, so that an upgrade does not announce them all.
ADD_OLD_CORRECTIONS = """
INSERT INTO settlement_playercorrection (player_id, round_id, amount, goodwill, at, seen)
SELECT player_id, round_id,
    SUM(CASE WHEN cause = 'correction' THEN change ELSE 0 END),
    SUM(CASE WHEN cause = 'goodwill' THEN change ELSE 0 END),
    created_at, TRUE
FROM (
    SELECT e.*, CASE WHEN e.to_account = 'wallet' THEN e.amount ELSE -e.amount END AS change
    FROM settlement_entry e
    JOIN settlement_player p ON p.id = e.player_id AND p.erased_at IS NULL
    WHERE e.cause IN ('correction', 'goodwill')
) moved
GROUP BY player_id, round_id, created_at
ORDER BY MIN(id)
"""


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0004_languages"),
        ("settlement", "0010_languages"),
    ]

    operations = [
        migrations.CreateModel(
            name="PlayerCorrection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("amount", models.BigIntegerField()),
                ("goodwill", models.BigIntegerField()),
                ("at", models.DateTimeField()),
                ("seen", models.BooleanField(default=False)),
                (
                    "player",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="corrections",
                        to="settlement.player",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rounds.round",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [models.Index(fields=["player", "round"], name="correction_by_player")],
            },
        ),
        migrations.RunSQL(ADD_OLD_CORRECTIONS, migrations.RunSQL.noop),
    ]

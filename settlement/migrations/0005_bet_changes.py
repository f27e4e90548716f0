import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from common.triggers import append_only

ADD_OLD_BETS = """
INSERT INTO settlement_betchange (bet_id, operator_id, returned, refund_reason, at)
SELECT b.id, b.operator_id, b.returned, b.refund_reason, COALESCE(last_row.at, b.placed_at) AS changed_at
FROM settlement_bet b
LEFT JOIN (
    SELECT bet_id, MAX(created_at) AS at FROM settlement_entry WHERE bet_id IS NOT NULL GROUP BY bet_id
) last_row ON last_row.bet_id = b.id
ORDER BY changed_at, b.id
"""
ONE_INDEX = """
ALTER TABLE settlement_betchange
    DROP CONSTRAINT settlement_betchange_pkey,
    DROP CONSTRAINT bet_change_by_operator,
    ADD CONSTRAINT bet_change_by_operator PRIMARY KEY (operator_id, id)
"""


def keep_one_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """An index on the id alone would slow settlement, and tempt the planner to read other operators' rows."""
    if editor.connection.vendor == "postgresql":
        editor.execute(ONE_INDEX)


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0004_operator_settings"),
    ]

    operations = [
        migrations.CreateModel(
            name="BetChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("returned", models.BigIntegerField(null=True)),
                (
                    "refund_reason",
                    models.CharField(
                        blank=True,
                        choices=[("late", "Late"), ("cancelled", "Cancelled"), ("incomplete", "Incomplete")],
                        max_length=10,
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "bet",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="settlement.bet",
                    ),
                ),
                (
                    "operator",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="settlement.operator",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("operator", "id"), name="bet_change_by_operator")
                ],
            },
        ),
        migrations.RunPython(keep_one_index, migrations.RunPython.noop),
        migrations.RunSQL([ADD_OLD_BETS], migrations.RunSQL.noop),
        append_only("settlement_betchange"),
    ]

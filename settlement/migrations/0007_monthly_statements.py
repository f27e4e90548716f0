import django.db.models.deletion
from django.db import migrations, models

from common.triggers import append_only


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0006_time_indexes"),
    ]

    operations = [
        migrations.CreateModel(
            name="ExchangeRate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField(help_text="Its first day.")),
                ("rate", models.CharField(max_length=32)),
                (
                    "billing_currency",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="settlement.currency",
                    ),
                ),
                (
                    "currency",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="settlement.currency",
                    ),
                ),
                (
                    "operator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="exchange_rates",
                        to="settlement.operator",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("operator", "month", "currency", "billing_currency"),
                        name="one_rate_per_month",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("currency", models.F("billing_currency")), _negated=True),
                        name="rate_converts",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="MonthlyStatement",
            fields=[
                ("number", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("month", models.DateField(help_text="Its first day.")),
                ("content", models.JSONField(help_text="Read it as `figures`.")),
                ("issued_at", models.DateTimeField()),
                (
                    "operator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="monthly_statements",
                        to="settlement.operator",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("operator", "month"), name="one_statement_per_month")
                ],
            },
        ),
        append_only("settlement_monthlystatement"),
    ]

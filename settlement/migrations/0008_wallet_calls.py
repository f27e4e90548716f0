import django.db.models.deletion
from django.db import migrations, models

import common.indexes
from common.triggers import refuse


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0003_doubtful_events"),
        ("settlement", "0007_monthly_statements"),
    ]

    operations = [
        migrations.CreateModel(
            name="ReportedBalance",
            fields=[
                (
                    "player",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="reported_balance",
                        serialize=False,
                        to="settlement.player",
                    ),
                ),
                ("amount", models.BigIntegerField()),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name="operator",
            name="old_wallet_secret",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="operator",
            name="old_wallet_secret_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="operator",
            name="wallet_secret",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="operator",
            name="wallet_timeout_ms",
            field=models.PositiveIntegerField(default=3000),
        ),
        migrations.AddField(
            model_name="operator",
            name="wallet_url",
            field=models.CharField(blank=True, help_text="Empty if Cutcard holds the money.", max_length=500),
        ),
        migrations.AddField(
            model_name="playertoken",
            name="session",
            field=models.CharField(
                blank=True, db_default="", help_text="The operator's own text.", max_length=255
            ),
        ),
        migrations.CreateModel(
            name="WalletCall",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        help_text="The `id` that the wallet gets.", max_length=32, verbose_name="call id"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        choices=[
                            ("debit", "Debit"),
                            ("rollback", "Rollback"),
                            ("credit", "Credit"),
                            ("adjust", "Adjust"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "amount",
                    models.BigIntegerField(
                        help_text="As the call's body has it. Only an adjust's can be negative."
                    ),
                ),
                ("bets", models.JSONField(help_text="As the call's body has them.", null=True)),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("correction", "Correction"),
                            ("void", "Void"),
                            ("adjustment", "Adjustment"),
                        ],
                        max_length=10,
                    ),
                ),
                ("slip_key", models.CharField(max_length=255, null=True, verbose_name="idempotency key")),
                ("fingerprint", models.CharField(blank=True, max_length=32)),
                ("created_at", models.DateTimeField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("unanswered", "Unanswered"),
                            ("done", "Done"),
                            ("refused", "Refused"),
                            ("rolled_back", "Rolled Back"),
                            ("not_sent", "Not Sent"),
                            ("closed", "Settled outside Cutcard"),
                        ],
                        default="unanswered",
                        max_length=11,
                    ),
                ),
                ("try_count", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                ("is_sending", models.BooleanField(default=False)),
                ("refusal", models.JSONField(null=True)),
                ("flagged_at", models.DateTimeField(help_text="When it raised an incident.", null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "adjustment",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="wallet_calls",
                        to="settlement.adjustment",
                    ),
                ),
                (
                    "debit",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rollbacks",
                        to="settlement.walletcall",
                    ),
                ),
                (
                    "operator",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="wallet_calls",
                        to="settlement.operator",
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="wallet_calls",
                        to="settlement.player",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rounds.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WalletTry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("done", "Done"),
                            ("refused", "Refused"),
                            ("unknown", "Unknown"),
                            ("not_sent", "Not Sent"),
                        ],
                        max_length=8,
                    ),
                ),
                ("status", models.PositiveSmallIntegerField(help_text="HTTP's.", null=True)),
                (
                    "text",
                    models.TextField(help_text="The start of the wallet's answer, or why there was none."),
                ),
                ("at", models.DateTimeField()),
                (
                    "call",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tries",
                        to="settlement.walletcall",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "wallet tries",
            },
        ),
        migrations.AddIndex(
            model_name="walletcall",
            index=models.Index(fields=["player", "round"], name="wallet_call_by_player"),
        ),
        migrations.AddIndex(
            model_name="walletcall",
            index=models.Index(
                condition=models.Q(("ended_at", None)), fields=["operator", "due_at"], name="wallet_call_open"
            ),
        ),
        migrations.AddIndex(
            model_name="walletcall",
            index=common.indexes.TimeIndex(fields=["created_at"], name="wallet_call_by_time"),
        ),
        migrations.AddConstraint(
            model_name="walletcall",
            constraint=models.UniqueConstraint(fields=("key",), name="one_wallet_call_per_id"),
        ),
        migrations.AddConstraint(
            model_name="walletcall",
            constraint=models.UniqueConstraint(
                condition=models.Q(("due_at__isnull", False), ("slip_key__isnull", False)),
                fields=("player", "slip_key"),
                name="one_open_debit_per_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="walletcall",
            constraint=models.UniqueConstraint(
                condition=models.Q(("debit__isnull", False)), fields=("debit",), name="one_rollback_per_debit"
            ),
        ),
        migrations.AddConstraint(
            model_name="walletcall",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("amount__gt", 0),
                    models.Q(("amount", 0), ("name", "credit")),
                    models.Q(("amount__lt", 0), ("name", "adjust")),
                    _connector="OR",
                ),
                name="wallet_call_amount_fits",
            ),
        ),
        refuse(
            "settlement_walletcall",
            [
                "DELETE",
                "UPDATE OF key, name, operator_id, player_id, round_id, amount, bets, reason, debit_id",
            ],
        ),
    ]

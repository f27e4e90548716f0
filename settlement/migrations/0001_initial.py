from decimal import Decimal

import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("rounds", "0001_initial"),
        ("tables", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Operator",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=128, unique=True)),
                (
                    "origins",
                    models.JSONField(
                        blank=True, default=list, help_text="Of its pages, which may call the API."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Player",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=128)),
                ("blocked", models.BooleanField(default=False, help_text="By the operator.")),
                ("excluded_until", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Currency",
            fields=[
                (
                    "code",
                    models.CharField(
                        max_length=8,
                        primary_key=True,
                        serialize=False,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Z0-9]{2,8}\\Z", "Use 2 to 8 capital letters or digits."
                            )
                        ],
                    ),
                ),
                (
                    "decimals",
                    models.PositiveSmallIntegerField(
                        default=2, validators=[django.core.validators.MaxValueValidator(8)]
                    ),
                ),
                (
                    "multiplier",
                    models.DecimalField(
                        decimal_places=8,
                        default=1,
                        help_text="How much of this currency stands for one base unit in limits and guardrails.",
                        max_digits=15,
                        validators=[django.core.validators.MinValueValidator(Decimal("1E-8"))],
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "currencies",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("multiplier__gt", 0)), name="multiplier_is_positive"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Bet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("spot", models.CharField(max_length=24)),
                ("stake", models.BigIntegerField()),
                ("held", models.BigIntegerField(help_text="What left the wallet.")),
                ("placed_at", models.DateTimeField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("won", "Won"),
                            ("lost", "Lost"),
                            ("push", "Push"),
                            ("refunded", "Refunded"),
                        ],
                        default="open",
                        max_length=8,
                    ),
                ),
                (
                    "returned",
                    models.BigIntegerField(help_text="All that came back, the stake included.", null=True),
                ),
                (
                    "refund_reason",
                    models.CharField(
                        blank=True,
                        choices=[("late", "Late"), ("cancelled", "Cancelled"), ("incomplete", "Incomplete")],
                        max_length=10,
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="bets",
                        to="rounds.round",
                    ),
                ),
                (
                    "currency",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="settlement.currency",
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
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "choice",
                    models.CharField(
                        choices=[
                            ("keep", "keep the result"),
                            ("accept", "accept a revision"),
                            ("enter", "enter a result by hand"),
                            ("void", "void the round"),
                        ],
                        max_length=6,
                    ),
                ),
                ("result", models.JSONField(help_text="As entered by hand.", null=True)),
                ("clawback", models.BooleanField(default=True)),
                ("reason", models.TextField()),
                ("answer", models.TextField(blank=True)),
                (
                    "basis",
                    models.CharField(
                        help_text="Names the state of the round that it was made on.", max_length=32
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("applied", "Applied"),
                            ("rejected", "Rejected"),
                            ("lapsed", "Lapsed"),
                        ],
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("at", models.DateTimeField()),
                ("second_at", models.DateTimeField(null=True)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rounds.revision",
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("moved", models.BigIntegerField(help_text="In hundredths of a base unit, rounded up.")),
                ("at", models.DateTimeField(db_index=True)),
                (
                    "revision",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rounds.revision",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="corrections",
                        to="rounds.round",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tables.source",
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="settlement.decision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dispute",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("held", "held round"),
                            ("correction", "Correction"),
                            ("contest", "player's contest"),
                            ("finding", "blackjack finding"),
                        ],
                        max_length=10,
                    ),
                ),
                ("code", models.CharField(max_length=40)),
                (
                    "cause",
                    models.TextField(
                        help_text="One line for each thing that has brought it here. For staff only."
                    ),
                ),
                ("at_stake", models.BigIntegerField(help_text="In hundredths of a base unit.")),
                (
                    "needs_finance",
                    models.BooleanField(default=True, help_text="No later result can close it by itself."),
                ),
                ("opened_at", models.DateTimeField()),
                ("alerted_at", models.DateTimeField(editable=False, null=True)),
                ("closed_at", models.DateTimeField(null=True)),
                ("resolution", models.TextField(blank=True)),
                ("answer", models.TextField(blank=True, help_text="What a player who contested is told.")),
                (
                    "finding",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="dispute",
                        to="rounds.blackjackfinding",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="disputes",
                        to="rounds.round",
                    ),
                ),
                (
                    "source_table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="disputes",
                        to="tables.sourcetable",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="decision",
            name="dispute",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="settlement.dispute"
            ),
        ),
        migrations.CreateModel(
            name="Exposure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("spot", models.CharField(max_length=24)),
                ("micro_units", models.BigIntegerField(help_text="Millionths of a base unit.")),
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
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "by",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dispute",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notes",
                        to="settlement.dispute",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OperatorKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "hint",
                    models.CharField(
                        editable=False, help_text="The token's first characters.", max_length=16
                    ),
                ),
                ("created_at", models.DateTimeField(editable=False)),
                (
                    "ends_at",
                    models.DateTimeField(
                        editable=False, help_text="When it expires, or was revoked.", null=True
                    ),
                ),
                (
                    "operator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="keys",
                        to="settlement.operator",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Wallet",
            fields=[
                (
                    "player",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="wallet",
                        serialize=False,
                        to="settlement.player",
                    ),
                ),
                ("balance", models.BigIntegerField(default=0)),
                ("in_play", models.BigIntegerField(default=0, help_text="What open bets hold.")),
            ],
        ),
        migrations.AddField(
            model_name="player",
            name="currency",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="settlement.currency"
            ),
        ),
        migrations.AddField(
            model_name="player",
            name="operator",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="players",
                to="settlement.operator",
            ),
        ),
        migrations.CreateModel(
            name="Limit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(choices=[("stake", "Stake"), ("loss", "Loss")], max_length=5)),
                (
                    "period",
                    models.CharField(
                        choices=[("day", "Day"), ("week", "Week"), ("month", "Month")], max_length=5
                    ),
                ),
                ("amount", models.PositiveBigIntegerField(null=True)),
                ("pending_amount", models.PositiveBigIntegerField(null=True)),
                ("pending_from", models.DateTimeField(null=True)),
                (
                    "player",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="limits",
                        to="settlement.player",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "from_account",
                    models.CharField(
                        choices=[
                            ("wallet", "Wallet"),
                            ("in_play", "In Play"),
                            ("house", "House"),
                            ("cashier", "Cashier"),
                        ],
                        max_length=7,
                    ),
                ),
                (
                    "to_account",
                    models.CharField(
                        choices=[
                            ("wallet", "Wallet"),
                            ("in_play", "In Play"),
                            ("house", "House"),
                            ("cashier", "Cashier"),
                        ],
                        max_length=7,
                    ),
                ),
                ("amount", models.BigIntegerField()),
                (
                    "balance_after",
                    models.BigIntegerField(help_text="The wallet's, where the row touches it.", null=True),
                ),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("deposit", "Deposit"),
                            ("withdrawal", "Withdrawal"),
                            ("stake", "Stake"),
                            ("refund", "Refund"),
                            ("collection", "Collection"),
                            ("payout", "Payout"),
                            ("correction", "Correction"),
                            ("goodwill", "Goodwill"),
                            ("adjustment", "Adjustment"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "reference",
                    models.BigIntegerField(help_text="The id of the transfer or adjustment.", null=True),
                ),
                ("created_at", models.DateTimeField()),
                (
                    "bet",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="settlement.bet",
                    ),
                ),
                (
                    "currency",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="settlement.currency",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="rounds.round",
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="settlement.player",
                    ),
                ),
            ],
            options={
                "verbose_name": "ledger row",
            },
        ),
        migrations.AddField(
            model_name="dispute",
            name="player",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="contests",
                to="settlement.player",
            ),
        ),
        migrations.AddField(
            model_name="bet",
            name="player",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="bets",
                to="settlement.player",
            ),
        ),
        migrations.CreateModel(
            name="Adjustment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.UUIDField(help_text="Of the form that asked for it, which may be sent twice."),
                ),
                ("amount", models.BigIntegerField(help_text="What the wallet gains.")),
                ("reason", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "awaiting approval"),
                            ("posted", "Posted"),
                            ("rejected", "Rejected"),
                        ],
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("at", models.DateTimeField()),
                ("second_at", models.DateTimeField(null=True)),
                (
                    "by",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="adjustments",
                        to="settlement.player",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PlayerToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "hint",
                    models.CharField(
                        editable=False, help_text="The token's first characters.", max_length=16
                    ),
                ),
                ("created_at", models.DateTimeField(editable=False)),
                (
                    "ends_at",
                    models.DateTimeField(
                        editable=False, help_text="When it expires, or was revoked.", null=True
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to="settlement.player",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="RefusedBet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "round_id",
                    models.BigIntegerField(
                        db_index=True, help_text="As asked for; it may not exist.", null=True
                    ),
                ),
                ("key", models.CharField(db_index=True, max_length=255, verbose_name="idempotency key")),
                ("wagers", models.JSONField(default=list)),
                ("code", models.CharField(max_length=24)),
                ("detail", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="refused_bets",
                        to="settlement.player",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Slip",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255, verbose_name="idempotency key")),
                (
                    "fingerprint",
                    models.CharField(
                        help_text="Of the request, to tell a retry from a mistake.", max_length=32
                    ),
                ),
                ("balance_after", models.BigIntegerField()),
                (
                    "player",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="slips",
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
        ),
        migrations.AddField(
            model_name="bet",
            name="slip",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="bets",
                to="settlement.slip",
            ),
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("spot", models.CharField(blank=True, max_length=24)),
                ("is_correction", models.BooleanField()),
                ("bets", models.BigIntegerField()),
                ("staked", models.BigIntegerField()),
                (
                    "revenue",
                    models.BigIntegerField(
                        help_text="What the house gained. Returns are `staked` less this."
                    ),
                ),
                ("top_win", models.BigIntegerField(help_text="The largest net win of a single bet.")),
                ("booked_at", models.DateTimeField(db_index=True)),
                (
                    "currency",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="settlement.currency",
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
                (
                    "round",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tallies",
                        to="rounds.round",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "tallies",
            },
        ),
        migrations.CreateModel(
            name="Transfer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255, verbose_name="idempotency key")),
                ("amount", models.BigIntegerField()),
                ("balance_after", models.BigIntegerField()),
                ("created_at", models.DateTimeField()),
                (
                    "player",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="transfers",
                        to="settlement.player",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["pending", "applied"])),
                fields=("dispute",),
                name="one_decision_per_dispute",
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("state", "applied"), _negated=True),
                    ("second", None),
                    models.Q(("second", models.F("by")), _negated=True),
                    _connector="OR",
                ),
                name="second_is_another",
            ),
        ),
        migrations.AddConstraint(
            model_name="exposure",
            constraint=models.UniqueConstraint(fields=("round", "spot"), name="one_exposure_per_spot"),
        ),
        migrations.AddConstraint(
            model_name="wallet",
            constraint=models.CheckConstraint(
                condition=models.Q(("in_play__gte", 0)), name="in_play_is_not_negative"
            ),
        ),
        migrations.AddConstraint(
            model_name="player",
            constraint=models.UniqueConstraint(fields=("external_id", "operator"), name="one_player_per_id"),
        ),
        migrations.AddConstraint(
            model_name="limit",
            constraint=models.UniqueConstraint(
                fields=("player", "kind", "period"), name="one_limit_of_a_kind"
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("balance_after__isnull", False)),
                fields=["player", "id"],
                name="statement",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["round"], name="entry_by_round"),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("amount__gt", 0), models.Q(("from_account", models.F("to_account")), _negated=True)
                ),
                name="entry_moves_money",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        models.Q(("from_account", "wallet"), ("to_account", "wallet"), _connector="OR"),
                        ("balance_after__isnull", False),
                    ),
                    models.Q(
                        models.Q(
                            ("from_account", "wallet"),
                            ("to_account", "wallet"),
                            _connector="OR",
                            _negated=True,
                        ),
                        ("balance_after", None),
                    ),
                    _connector="OR",
                ),
                name="wallet_entry_has_balance",
            ),
        ),
        migrations.AddIndex(
            model_name="dispute",
            index=models.Index(
                condition=models.Q(("closed_at", None)),
                fields=["-at_stake", "opened_at"],
                name="dispute_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="dispute",
            index=models.Index(
                condition=models.Q(("alerted_at", None)), fields=["id"], name="dispute_to_alert"
            ),
        ),
        migrations.AddConstraint(
            model_name="dispute",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None), ("player", None)),
                fields=("round",),
                name="one_open_dispute_per_round",
            ),
        ),
        migrations.AddConstraint(
            model_name="dispute",
            constraint=models.UniqueConstraint(fields=("round", "player"), name="one_contest_per_player"),
        ),
        migrations.AddIndex(
            model_name="adjustment",
            index=models.Index(
                condition=models.Q(("state", "pending")), fields=["id"], name="adjustment_to_approve"
            ),
        ),
        migrations.AddConstraint(
            model_name="adjustment",
            constraint=models.UniqueConstraint(fields=("key", "player"), name="one_adjustment_per_key"),
        ),
        migrations.AddConstraint(
            model_name="adjustment",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount", 0), _negated=True), name="adjustment_moves_money"
            ),
        ),
        migrations.AddConstraint(
            model_name="adjustment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("state", "posted"), _negated=True),
                    ("second", None),
                    models.Q(("second", models.F("by")), _negated=True),
                    _connector="OR",
                ),
                name="adjustment_second_is_another",
            ),
        ),
        migrations.AddConstraint(
            model_name="slip",
            constraint=models.UniqueConstraint(fields=("key", "player"), name="one_slip_per_key"),
        ),
        migrations.AddIndex(
            model_name="bet",
            index=models.Index(fields=["round", "player"], name="bet_by_round"),
        ),
        migrations.AddIndex(
            model_name="bet",
            index=models.Index(fields=["player", "placed_at"], name="bet_by_player"),
        ),
        migrations.AddConstraint(
            model_name="bet",
            constraint=models.CheckConstraint(
                condition=models.Q(("held__gte", models.F("stake")), ("stake__gt", 0)),
                name="bet_holds_its_stake",
            ),
        ),
        migrations.AddConstraint(
            model_name="bet",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("returned", None), ("status", "open")),
                    models.Q(
                        models.Q(("status", "open"), _negated=True),
                        ("returned__gte", 0),
                        ("returned__isnull", False),
                    ),
                    _connector="OR",
                ),
                name="finished_bet_has_returned",
            ),
        ),
        migrations.AddConstraint(
            model_name="transfer",
            constraint=models.UniqueConstraint(fields=("key", "player"), name="one_transfer_per_key"),
        ),
    ]

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import common.indexes


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0003_doubtful_events"),
        ("settlement", "0008_wallet_calls"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Closing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("second_reason", models.TextField(blank=True, default="")),
                (
                    "rejection_unread",
                    models.BooleanField(default=False, help_text="Until its proposer opens its page."),
                ),
                ("reason", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "awaiting approval"),
                            ("applied", "Applied"),
                            ("rejected", "Rejected"),
                        ],
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("at", models.DateTimeField(db_index=True)),
                ("second_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddIndex(
            model_name="walletcall",
            index=common.indexes.TimeIndex(
                condition=models.Q(("ended_at__isnull", False)),
                fields=["ended_at"],
                name="wallet_call_by_end",
            ),
        ),
        migrations.AddField(
            model_name="closing",
            name="by",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="closing",
            name="call",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="closings",
                to="settlement.walletcall",
            ),
        ),
        migrations.AddField(
            model_name="closing",
            name="second",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddIndex(
            model_name="closing",
            index=models.Index(
                condition=models.Q(("rejection_unread", True)), fields=["by"], name="closing_unread"
            ),
        ),
        migrations.AddConstraint(
            model_name="closing",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "rejected"), _negated=True),
                fields=("call",),
                name="one_closing_per_call",
            ),
        ),
        migrations.AddConstraint(
            model_name="closing",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("state", "applied"), _negated=True),
                    ("second", None),
                    models.Q(("second", models.F("by")), _negated=True),
                    _connector="OR",
                ),
                name="closing_second_is_another",
            ),
        ),
    ]

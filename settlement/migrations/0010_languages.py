from decimal import Decimal

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0009_closings"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="adjustment",
            options={"verbose_name": "adjustment", "verbose_name_plural": "adjustments"},
        ),
        migrations.AlterModelOptions(
            name="bet",
            options={"verbose_name": "bet", "verbose_name_plural": "bets"},
        ),
        migrations.AlterModelOptions(
            name="currency",
            options={"verbose_name": "currency", "verbose_name_plural": "currencies"},
        ),
        migrations.AlterModelOptions(
            name="dispute",
            options={"verbose_name": "dispute", "verbose_name_plural": "disputes"},
        ),
        migrations.AlterModelOptions(
            name="entry",
            options={"verbose_name": "ledger row", "verbose_name_plural": "ledger rows"},
        ),
        migrations.AlterModelOptions(
            name="monthlystatement",
            options={"verbose_name": "monthly statement", "verbose_name_plural": "monthly statements"},
        ),
        migrations.AlterModelOptions(
            name="note",
            options={"verbose_name": "note", "verbose_name_plural": "notes"},
        ),
        migrations.AlterModelOptions(
            name="operator",
            options={"verbose_name": "operator", "verbose_name_plural": "operators"},
        ),
        migrations.AlterModelOptions(
            name="player",
            options={"verbose_name": "player", "verbose_name_plural": "players"},
        ),
        migrations.AlterModelOptions(
            name="portallogin",
            options={"verbose_name": "portal login", "verbose_name_plural": "portal logins"},
        ),
        migrations.AlterModelOptions(
            name="refusedbet",
            options={"verbose_name": "refused bet", "verbose_name_plural": "refused bets"},
        ),
        migrations.AlterModelOptions(
            name="walletcall",
            options={"verbose_name": "wallet call", "verbose_name_plural": "wallet calls"},
        ),
        migrations.AlterField(
            model_name="adjustment",
            name="state",
            field=models.CharField(
                choices=[("pending", "awaiting approval"), ("posted", "Posted"), ("rejected", "Rejected")],
                default="pending",
                max_length=8,
                verbose_name="state",
            ),
        ),
        migrations.AlterField(
            model_name="currency",
            name="code",
            field=models.CharField(
                max_length=8,
                primary_key=True,
                serialize=False,
                validators=[
                    django.core.validators.RegexValidator(
                        "^[A-Z0-9]{2,8}\\Z", "Use 2 to 8 capital letters or digits."
                    )
                ],
                verbose_name="code",
            ),
        ),
        migrations.AlterField(
            model_name="currency",
            name="decimals",
            field=models.PositiveSmallIntegerField(
                default=2, validators=[django.core.validators.MaxValueValidator(8)], verbose_name="decimals"
            ),
        ),
        migrations.AlterField(
            model_name="currency",
            name="multiplier",
            field=models.DecimalField(
                decimal_places=8,
                default=1,
                help_text="How much of this currency stands for one base unit in limits and guardrails.",
                max_digits=15,
                validators=[django.core.validators.MinValueValidator(Decimal("1E-8"))],
                verbose_name="multiplier",
            ),
        ),
        migrations.AlterField(
            model_name="operator",
            name="name",
            field=models.CharField(max_length=128, unique=True, verbose_name="name"),
        ),
        migrations.AlterField(
            model_name="operator",
            name="sandbox",
            field=models.BooleanField(
                default=False, help_text="It stays out of revenue and statements.", verbose_name="sandbox"
            ),
        ),
        migrations.AlterField(
            model_name="operator",
            name="status",
            field=models.CharField(
                choices=[("active", "Active"), ("suspended", "Suspended")],
                default="active",
                max_length=9,
                verbose_name="status",
            ),
        ),
        migrations.AlterField(
            model_name="portallogin",
            name="operator",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="portal_logins",
                to="settlement.operator",
                verbose_name="operator",
            ),
        ),
        migrations.AddField(
            model_name="dispute",
            name="answer_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="dispute",
            name="cause_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="dispute",
            name="resolution_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="refusedbet",
            name="detail_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="wallettry",
            name="text_phrase",
            field=models.JSONField(editable=False, null=True),
        ),
    ]

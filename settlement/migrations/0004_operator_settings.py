import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from common.triggers import refuse


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0003_second_answers"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="NetDeposits",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("amount", models.BigIntegerField()),
                (
                    "up_to",
                    models.BigIntegerField(
                        help_text="The id of the last transfer that had been made by then."
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "net deposits",
            },
        ),
        migrations.CreateModel(
            name="PortalLogin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="operator",
            name="all_tables",
            field=models.BooleanField(default=True, help_text="It has every table that is not private."),
        ),
        migrations.AddField(
            model_name="operator",
            name="billing_currency",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="settlement.currency",
            ),
        ),
        migrations.AddField(
            model_name="operator",
            name="credit_limit",
            field=models.DecimalField(
                blank=True, decimal_places=2, help_text="In base units.", max_digits=15, null=True
            ),
        ),
        migrations.AddField(
            model_name="operator",
            name="revenue_share",
            field=models.DecimalField(
                blank=True, decimal_places=4, help_text="The provider's, in percent.", max_digits=7, null=True
            ),
        ),
        migrations.AddField(
            model_name="operator",
            name="sandbox",
            field=models.BooleanField(default=False, help_text="It stays out of revenue and statements."),
        ),
        migrations.AddField(
            model_name="operator",
            name="status",
            field=models.CharField(
                choices=[("active", "Active"), ("suspended", "Suspended")], default="active", max_length=9
            ),
        ),
        migrations.AddField(
            model_name="operator",
            name="tables",
            field=models.JSONField(
                blank=True, default=list, help_text="The codes of the other tables that it has."
            ),
        ),
        migrations.AddField(
            model_name="operator",
            name="time_zone",
            field=models.CharField(blank=True, help_text="Empty for the business's.", max_length=64),
        ),
        migrations.AddField(
            model_name="player",
            name="blocked_by_staff",
            field=models.BooleanField(default=False, help_text="The operator cannot lift it."),
        ),
        migrations.AddField(
            model_name="player",
            name="erased_at",
            field=models.DateTimeField(blank=True, help_text="When who they were was erased.", null=True),
        ),
        migrations.CreateModel(
            name="LimitSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("min", models.PositiveBigIntegerField()),
                ("max", models.PositiveBigIntegerField()),
                (
                    "chips",
                    models.JSONField(
                        blank=True, default=list, help_text="Smallest first. Empty for round numbers."
                    ),
                ),
                (
                    "is_default",
                    models.BooleanField(default=False, help_text="For players who were given no other."),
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
                        related_name="limit_sets",
                        to="settlement.operator",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="player",
            name="limit_set",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="players",
                to="settlement.limitset",
            ),
        ),
        migrations.AddIndex(
            model_name="player",
            index=models.Index(fields=["operator", "id"], name="player_by_operator"),
        ),
        migrations.AddField(
            model_name="netdeposits",
            name="currency",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="settlement.currency",
            ),
        ),
        migrations.AddField(
            model_name="netdeposits",
            name="operator",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="net_deposits",
                to="settlement.operator",
            ),
        ),
        migrations.AddField(
            model_name="portallogin",
            name="operator",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="portal_logins",
                to="settlement.operator",
            ),
        ),
        migrations.AddField(
            model_name="portallogin",
            name="user",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="portal_login",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="limitset",
            constraint=models.UniqueConstraint(
                fields=("operator", "currency", "name"), name="one_limit_set_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="limitset",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_default", True)),
                fields=("operator", "currency"),
                name="one_default_limit_set",
            ),
        ),
        migrations.AddConstraint(
            model_name="limitset",
            constraint=models.CheckConstraint(
                condition=models.Q(("max__gte", models.F("min")), ("min__gt", 0)),
                name="limit_set_allows_a_stake",
            ),
        ),
        migrations.AddConstraint(
            model_name="netdeposits",
            constraint=models.UniqueConstraint(fields=("operator", "currency"), name="one_net_per_currency"),
        ),
        refuse("settlement_player", ["DELETE"]),
    ]

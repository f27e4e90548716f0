import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from common.triggers import append_only


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0005_shoe_decks"),
        ("tables", "0005_languages"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="blackjackfinding",
            name="incident",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="findings",
                to="tables.incident",
            ),
        ),
        migrations.AddField(
            model_name="blackjackfinding",
            name="ruled_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="blackjackfinding",
            name="ruled_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="blackjackfinding",
            name="ruling_reason",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="seatpayout",
            name="exponent",
            field=models.PositiveSmallIntegerField(
                help_text="The decimal places of its amounts. Null for the ISO currency's own.", null=True
            ),
        ),
        migrations.AddField(
            model_name="seatpayout",
            name="payouts",
            field=models.SmallIntegerField(
                default=0, help_text="1 if the seat won, may have won, or was paid."
            ),
        ),
        migrations.AddField(
            model_name="seatpayout",
            name="payouts_checked",
            field=models.SmallIntegerField(default=0, help_text="1 if that payout was checked."),
        ),
        migrations.AddField(
            model_name="seatpayout",
            name="restates",
            field=models.BooleanField(
                default=False,
                help_text="It moves a mispay to another currency or exponent, and reverses nothing.",
            ),
        ),
        migrations.AlterField(
            model_name="seatpayout",
            name="currency",
            field=models.CharField(blank=True, help_text="Empty if the chips name none.", max_length=100),
        ),
        migrations.AlterField(
            model_name="seatpayout",
            name="overpaid",
            field=models.BigIntegerField(help_text="In minor units."),
        ),
        migrations.AlterField(
            model_name="seatpayout",
            name="underpaid",
            field=models.BigIntegerField(help_text="In minor units. A missing payout counts."),
        ),
        migrations.AddIndex(
            model_name="blackjackfinding",
            index=models.Index(
                condition=models.Q(("cleared_in", None), ("ruling", "")),
                fields=["round"],
                name="finding_undecided",
            ),
        ),
        append_only("rounds_seatpayout"),
    ]

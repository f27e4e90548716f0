from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0003_doubtful_events"),
        ("settlement", "0009_closings"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="walletcall",
            name="one_open_debit_per_key",
        ),
        migrations.AddConstraint(
            model_name="walletcall",
            constraint=models.UniqueConstraint(
                condition=models.Q(("due_at__isnull", False), ("slip_key__isnull", False)),
                fields=("player", "slip_key"),
                name="one_open_debit_per_key",
            ),
        ),
    ]

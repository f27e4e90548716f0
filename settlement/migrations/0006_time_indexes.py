from django.db import migrations

import common.indexes


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0005_bet_changes"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="bet",
            index=common.indexes.TimeIndex(fields=["placed_at"], name="bet_by_time"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=common.indexes.TimeIndex(fields=["created_at"], name="entry_by_time"),
        ),
    ]

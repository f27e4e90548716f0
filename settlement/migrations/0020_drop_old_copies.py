from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

COLUMNS = {
    "tables.Source": ["mqtt_password", "mqtt_key"],
    "tables.AlertChannel": ["address", "signing_secret"],
    "settlement.Operator": ["wallet_secret", "old_wallet_secret"],
    "otp_totp.TOTPDevice": ["key"],
    "otp_static.StaticToken": ["token"],
    "sessions.Session": ["session_key"],
    "axes.AccessAttempt": ["username", "get_data", "post_data"],
    "axes.AccessFailureLog": ["username"],
}


def drop_statistics(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Drop the samples of values that `pg_stats` shows. Setting the type does, with no superuser."""
    if editor.connection.vendor == "postgresql":
        for label, names in COLUMNS.items():
            meta = apps.get_model(label)._meta
            for name in names:
                same = meta.get_field(name).db_type(editor.connection)
                editor.execute(f'ALTER TABLE {meta.db_table} ALTER COLUMN "{name}" TYPE {same}')


def vacuum(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Rewrite the files, whose free space still holds the secrets as they were before encryption."""
    if editor.connection.vendor == "postgresql":
        tables = [apps.get_model(label)._meta.db_table for label in COLUMNS]
        # PostgreSQL skips `pg_statistic` for a role that does not own the database.
        editor.execute(f"VACUUM FULL {', '.join(tables)}, pg_statistic")
    else:
        editor.execute("VACUUM")
        editor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Migration(migrations.Migration):
    atomic = False  # VACUUM cannot run in a transaction

    dependencies = [("settlement", "0019_encrypt_stored_secrets")]

    operations = [
        migrations.RunPython(drop_statistics, migrations.RunPython.noop),
        migrations.RunPython(vacuum, migrations.RunPython.noop),
    ]

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

TABLES = [
    *("tables_source", "tables_alertchannel", "settlement_operator"),
    *("otp_totp_totpdevice", "otp_static_statictoken", "django_session"),
]


def vacuum(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Rewrite the files, whose free space still holds the secrets as they were before encryption."""
    if editor.connection.vendor == "postgresql":
        editor.execute(f"VACUUM FULL {', '.join(TABLES)}")
    else:
        editor.execute("VACUUM")
        editor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Migration(migrations.Migration):
    atomic = False  # VACUUM cannot run in a transaction

    dependencies = [("settlement", "0019_encrypt_stored_secrets")]

    operations = [migrations.RunPython(vacuum, migrations.RunPython.noop)]

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from common.session_store import digest_of

COLUMNS = {
    "tables.Source": ["mqtt_password", "mqtt_key"],
    "tables.AlertChannel": ["address", "signing_secret"],
    "settlement.Operator": ["wallet_secret", "old_wallet_secret"],
}
OTHERS = ["otp_totp.TOTPDevice", "otp_static.StaticToken", "sessions.Session"]


def encrypt(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for label, names in COLUMNS.items():
        for row in apps.get_model(label).objects.all():
            row.save(update_fields=names)

    devices, tokens, sessions = (apps.get_model(label).objects for label in OTHERS)
    for device in devices.all():
        apps.get_model("tables.AuthenticatorKey").objects.create(device=device, key=device.key)
    devices.update(key="encrypted")
    for token in tokens.order_by("pk"):
        apps.get_model("tables.RecoveryCode").objects.create(device_id=token.device_id, code=token.token)
    tokens.all().delete()
    for key in list(sessions.values_list("pk", flat=True)):
        sessions.filter(pk=key).update(session_key=digest_of(key))


def forget_unknown_names(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Delete the failed sign-ins under a name with no account, since such a name is often a password."""
    known = apps.get_model("auth.User").objects.values("username")
    for label in ("axes.AccessAttempt", "axes.AccessFailureLog"):
        apps.get_model(label).objects.exclude(username__in=known).delete()


class Migration(migrations.Migration):
    dependencies = [
        ("axes", "0010_accessattemptexpiration"),
        ("sessions", "0001_initial"),
        ("settlement", "0018_encrypted_secrets"),
        ("tables", "0008_encrypted_secrets"),
    ]

    operations = [migrations.RunPython(encrypt), migrations.RunPython(forget_unknown_names)]

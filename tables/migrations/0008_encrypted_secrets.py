import django.db.models.deletion
from django.db import migrations, models

import common.encrypted_fields
import tables.models.alerts


class Migration(migrations.Migration):
    dependencies = [
        ("otp_static", "0003_add_timestamps"),
        ("otp_totp", "0003_add_timestamps"),
        ("tables", "0007_origin"),
    ]

    operations = [
        migrations.CreateModel(
            name="AuthenticatorKey",
            fields=[
                (
                    "device",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="encrypted_key",
                        serialize=False,
                        to="otp_totp.totpdevice",
                    ),
                ),
                ("key", common.encrypted_fields.EncryptedField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="AuthenticatorApp",
            fields=[],
            options={
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("otp_totp.totpdevice",),
        ),
        migrations.CreateModel(
            name="RecoveryDevice",
            fields=[],
            options={
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("otp_static.staticdevice",),
        ),
        migrations.AddField(
            model_name="alertchannel",
            name="unreadable_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AlterField(
            model_name="alertchannel",
            name="address",
            field=common.encrypted_fields.EncryptedURLField(max_length=500),
        ),
        migrations.AlterField(
            model_name="alertchannel",
            name="signing_secret",
            field=common.encrypted_fields.EncryptedField(
                default=tables.models.alerts.new_signing_secret, editable=False, max_length=64
            ),
        ),
        migrations.AlterField(
            model_name="source",
            name="mqtt_key",
            field=common.encrypted_fields.EncryptedField(blank=True, verbose_name="client key"),
        ),
        migrations.AlterField(
            model_name="source",
            name="mqtt_password",
            field=common.encrypted_fields.EncryptedField(
                blank=True, max_length=1024, verbose_name="broker password"
            ),
        ),
        migrations.CreateModel(
            name="RecoveryCode",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", common.encrypted_fields.EncryptedField(max_length=16)),
                (
                    "device",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recovery_codes",
                        to="otp_static.staticdevice",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]

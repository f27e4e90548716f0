from django.db import migrations

import common.encrypted_fields


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0017_audit_checkpoint"),
    ]

    operations = [
        migrations.AlterField(
            model_name="operator",
            name="old_wallet_secret",
            field=common.encrypted_fields.EncryptedField(blank=True, editable=False, max_length=64),
        ),
        migrations.AlterField(
            model_name="operator",
            name="wallet_secret",
            field=common.encrypted_fields.EncryptedField(blank=True, editable=False, max_length=64),
        ),
    ]

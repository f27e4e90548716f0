from itertools import islice

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from common.triggers import refuse
from tables import log_chain


def chain_old_entries(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    link = apps.get_model("tables", "StaffLogLink")
    log = apps.get_model("tables", "StaffAction").objects.order_by("pk")
    entries = log.values(*log_chain.COLUMNS).iterator()
    end = log_chain.START
    while batch := list(islice(entries, log_chain.BATCH_SIZE)):
        links = []
        for entry in batch:
            digest = log_chain.digest_of(entry)
            end = end.after(digest)
            links.append(link(pk=entry["id"], entry_digest=digest, position=end.position, digest=end.digest))
        link.objects.bulk_create(links)


class Migration(migrations.Migration):
    dependencies = [("tables", "0005_languages")]

    operations = [
        migrations.CreateModel(
            name="StaffLogLink",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="link",
                        serialize=False,
                        to="tables.staffaction",
                    ),
                ),
                ("entry_digest", models.CharField(max_length=64)),
                ("position", models.BigIntegerField(null=True, unique=True)),
                ("digest", models.CharField(blank=True, max_length=64)),
            ],
            options={"default_permissions": ()},
        ),
        migrations.RunPython(chain_old_entries, migrations.RunPython.noop),
        refuse("tables_staffloglink", ["DELETE", "UPDATE OF entry_id, entry_digest"]),
    ]

from django.db import migrations

from tables.triggers import append_only


class Migration(migrations.Migration):
    dependencies = [("tables", "0001_initial")]

    operations = [append_only("tables_staffaction"), append_only("tables_terms")]

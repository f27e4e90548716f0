from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0003_conditions_and_retirement"),
    ]

    operations = [
        migrations.AddField(
            model_name="table",
            name="round_due_since",
            field=models.DateTimeField(editable=False, null=True),
        ),
    ]

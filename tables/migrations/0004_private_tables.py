from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0003_conditions_and_retirement"),
    ]

    operations = [
        migrations.AddField(
            model_name="table",
            name="private",
            field=models.BooleanField(default=False, help_text="Only operators that list it have it."),
        ),
    ]

from typing import Any

from django.db import migrations, models


def give_current_shoes_their_decks(apps: Any, schema_editor: Any) -> None:
    """A stream has only its latest number of decks, so those of its earlier shoes stay unknown."""
    using = schema_editor.connection.alias
    shoes, streams = (apps.get_model("rounds", name).objects.using(using) for name in ("Shoe", "Stream"))
    for shoe_id, decks in streams.exclude(shoe=None).exclude(decks=None).values_list("shoe", "decks"):
        shoes.filter(pk=shoe_id).update(decks=decks)


class Migration(migrations.Migration):
    dependencies = [("rounds", "0004_languages")]

    operations = [
        migrations.AlterModelOptions(
            name="shoe", options={"verbose_name": "shoe", "verbose_name_plural": "shoes"}
        ),
        migrations.AddField(
            model_name="shoe", name="decks", field=models.PositiveSmallIntegerField(null=True)
        ),
        migrations.AddField(model_name="shoe", name="overdrawn", field=models.JSONField(null=True)),
        migrations.AddIndex(
            model_name="shoe",
            index=models.Index(
                fields=["id"], condition=models.Q(overdrawn__isnull=False), name="shoe_overdrawn"
            ),
        ),
        migrations.RunPython(give_current_shoes_their_decks, migrations.RunPython.noop),
    ]

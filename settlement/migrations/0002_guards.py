from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from tables.triggers import append_only, refuse


def add_play_money(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    apps.get_model("settlement", "Currency").objects.get_or_create(code="FUN", decimals=2, multiplier=1)


def leave_room_for_updates(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Settlement rewrites whole pages of these. With room on the page, no index has to change."""
    if editor.connection.vendor == "postgresql":
        for table in ("settlement_bet", "settlement_wallet"):
            editor.execute(f"ALTER TABLE {table} SET (fillfactor = 45)")


class Migration(migrations.Migration):
    dependencies = [("settlement", "0001_initial")]

    operations = [
        *map(append_only, ["settlement_entry", "settlement_tally", "settlement_slip", "settlement_transfer"]),
        append_only("settlement_correction"),
        refuse(
            "settlement_bet",
            ["DELETE", "UPDATE OF slip_id, player_id, currency_id, round_id, spot, stake, held, placed_at"],
        ),
        refuse("settlement_player", ["DELETE"]),
        refuse("settlement_wallet", ["DELETE"]),
        migrations.RunPython(leave_room_for_updates, migrations.RunPython.noop),
        migrations.RunPython(add_play_money, migrations.RunPython.noop),
    ]

from django.db import migrations

from tables.triggers import append_only, refuse


class Migration(migrations.Migration):
    dependencies = [("rounds", "0001_initial")]

    operations = [
        append_only("rounds_revision"),
        refuse("rounds_round", ["DELETE", "UPDATE OF terms_id, game, shoe_id, number"]),
        refuse("rounds_event", ["UPDATE"]),  # retention deletes old ones
        append_only("rounds_visionmessage"),
        refuse("rounds_blackjackoutcome", ["DELETE", "UPDATE OF round_id, rev, body, fixes"]),
        append_only("rounds_seatpayout"),
    ]

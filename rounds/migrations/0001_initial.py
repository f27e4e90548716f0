import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tables", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Inbox",
            fields=[
                (
                    "source_table",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="inbox",
                        serialize=False,
                        to="tables.sourcetable",
                    ),
                ),
                ("epoch", models.PositiveIntegerField(default=0)),
                ("last_seq", models.BigIntegerField(default=0)),
                ("received", models.BigIntegerField(default=0)),
                ("last_event_at", models.DateTimeField(null=True)),
                ("countdown", models.BooleanField(default=True)),
                ("shoe", models.CharField(blank=True, max_length=64)),
                ("round_number", models.PositiveIntegerField(default=0)),
                ("round_key", models.CharField(blank=True, max_length=128)),
                ("open_position", models.BigIntegerField(null=True)),
                ("barred_keys", models.JSONField(default=list)),
                ("restarted_at", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name_plural": "inboxes",
            },
        ),
        migrations.CreateModel(
            name="BlackjackOutcome",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rev", models.PositiveIntegerField()),
                ("body", models.TextField()),
                ("fixes", models.JSONField(default=dict)),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField()),
                (
                    "due",
                    models.BooleanField(help_text="The source has a broker, which has not acked it yet."),
                ),
                ("published_at", models.DateTimeField(null=True)),
                (
                    "by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BlackjackRound",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(db_index=True, verbose_name="id")),
                ("arrived_at", models.DateTimeField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("clean", "Clean"),
                            ("review", "Review"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=8,
                    ),
                ),
                (
                    "outcome",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rounds.blackjackoutcome",
                    ),
                ),
                (
                    "source_table",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="blackjack_rounds",
                        to="tables.sourcetable",
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="blackjack_rounds",
                        to="tables.table",
                    ),
                ),
                (
                    "terms",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tables.terms",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="blackjackoutcome",
            name="round",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="outcomes",
                to="rounds.blackjackround",
            ),
        ),
        migrations.CreateModel(
            name="BlackjackFinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=40)),
                ("seat", models.PositiveSmallIntegerField(null=True)),
                ("message", models.TextField()),
                ("raised_in", models.PositiveIntegerField(help_text="The first rev that has it.")),
                (
                    "cleared_in",
                    models.PositiveIntegerField(help_text="The first rev that has it no more.", null=True),
                ),
                (
                    "ruling",
                    models.CharField(
                        blank=True,
                        choices=[("confirmed", "Confirmed"), ("dismissed", "Dismissed")],
                        max_length=9,
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="findings",
                        to="rounds.blackjackround",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.BigIntegerField()),
                ("epoch", models.PositiveIntegerField()),
                ("seq", models.BigIntegerField()),
                ("type", models.CharField(blank=True, max_length=32)),
                ("round_key", models.CharField(blank=True, max_length=128)),
                ("body", models.BinaryField()),
                ("arrived_at", models.DateTimeField()),
                ("skew_ms", models.BigIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[("accepted", "Accepted"), ("ignored", "Ignored"), ("rejected", "Rejected")],
                        max_length=8,
                    ),
                ),
                ("error", models.JSONField(null=True)),
                (
                    "place",
                    models.CharField(
                        choices=[("earlier", "Earlier"), ("current", "Current"), ("later", "Later")],
                        default="current",
                        max_length=8,
                    ),
                ),
                ("opens", models.BooleanField(default=False, help_text="It opened the gate.")),
                (
                    "stops",
                    models.BooleanField(
                        default=False, help_text="It is a stopping event for the latest round."
                    ),
                ),
                ("bridges", models.BooleanField(default=False, help_text="Events were lost before it.")),
                (
                    "source_table",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="tables.sourcetable",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seq", models.BigIntegerField()),
                ("code", models.CharField(max_length=40)),
                ("message", models.TextField()),
                ("created_at", models.DateTimeField(db_index=True)),
                (
                    "source_table",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notices",
                        to="tables.sourcetable",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("result", "Result"),
                            ("correction", "Correction"),
                            ("snapshot", "Snapshot"),
                            ("cancel", "Cancel"),
                            ("by_hand", "entered by hand"),
                            ("void", "Void"),
                        ],
                        max_length=10,
                    ),
                ),
                ("rev", models.PositiveIntegerField(null=True)),
                ("seq", models.BigIntegerField(help_text="Of the event that brought it.", null=True)),
                ("complete", models.BooleanField(default=False)),
                ("result", models.JSONField(help_text="As declared.", null=True)),
                ("outcome", models.JSONField(help_text="What bets would be settled on.", null=True)),
                ("problem", models.TextField(blank=True, help_text="Why it cannot be true.")),
                (
                    "conflict",
                    models.BooleanField(default=False, help_text="It contradicts what was sent before it."),
                ),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField()),
                (
                    "by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("game", models.CharField(max_length=16)),
                ("number", models.PositiveIntegerField()),
                ("key", models.CharField(max_length=128, null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("betting", "Betting"),
                            ("closed", "Closed"),
                            ("held", "Held"),
                            ("settled", "Settled"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="closed",
                        max_length=9,
                    ),
                ),
                ("dealer_id", models.CharField(blank=True, max_length=64)),
                ("dealer_name", models.CharField(blank=True, max_length=128)),
                ("last_in_shoe", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(db_index=True)),
                ("open_position", models.BigIntegerField(null=True)),
                ("cutoff", models.DateTimeField(null=True)),
                (
                    "cutoff_term",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("closes_at", "the source's closesAt"),
                            ("bet_seconds", "the betting time from the open"),
                            ("max_bet_seconds", "the table's longest betting time"),
                            ("stopping_event", "the first stopping event"),
                        ],
                        max_length=16,
                    ),
                ),
                ("cutoff_unknown", models.BooleanField(default=False)),
                (
                    "stopped_at",
                    models.DateTimeField(help_text="The time of its earliest stopping event.", null=True),
                ),
                ("result_due_at", models.DateTimeField(null=True)),
                ("dealt", models.JSONField(default=list)),
                ("outcome", models.JSONField(null=True)),
                ("rev", models.PositiveIntegerField(null=True)),
                ("held_at", models.DateTimeField(null=True)),
                (
                    "settled_at",
                    models.DateTimeField(help_text="When it was first settled or cancelled.", null=True),
                ),
                ("disputed", models.BooleanField(default=False)),
                ("decided", models.BooleanField(default=False, help_text="Finance has decided it.")),
                (
                    "revision",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rounds.revision",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="tables.source",
                    ),
                ),
                (
                    "source_table",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="tables.sourcetable",
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="tables.table",
                    ),
                ),
                (
                    "terms",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tables.terms",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="revision",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="revisions", to="rounds.round"
            ),
        ),
        migrations.CreateModel(
            name="SeatPayout",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seat", models.PositiveSmallIntegerField()),
                ("at", models.DateTimeField(db_index=True)),
                (
                    "currency",
                    models.CharField(
                        blank=True, help_text="Empty if the chips have no values.", max_length=3
                    ),
                ),
                ("checked", models.SmallIntegerField(help_text="1 if the reading carried a verdict.")),
                ("mispays", models.SmallIntegerField(help_text="1 if that verdict was not `match`.")),
                ("overpaid", models.BigIntegerField(help_text="In ISO 4217 minor units.")),
                (
                    "underpaid",
                    models.BigIntegerField(help_text="In ISO 4217 minor units. A missing payout counts."),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payouts",
                        to="rounds.blackjackround",
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="seat_payouts",
                        to="tables.table",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Shoe",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64)),
                (
                    "started_at",
                    models.DateTimeField(
                        help_text="Null if only corrections and cancels have named it.", null=True
                    ),
                ),
                (
                    "source_table",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="shoes",
                        to="tables.sourcetable",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="round",
            name="shoe",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="rounds",
                to="rounds.shoe",
            ),
        ),
        migrations.CreateModel(
            name="Stream",
            fields=[
                (
                    "source_table",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="stream",
                        serialize=False,
                        to="tables.sourcetable",
                    ),
                ),
                ("applied", models.BigIntegerField(default=0)),
                ("parked_at", models.DateTimeField(null=True)),
                ("name", models.CharField(blank=True, max_length=128)),
                ("status", models.CharField(default="open", max_length=16)),
                ("decks", models.PositiveSmallIntegerField(null=True)),
                ("capabilities", models.JSONField(default=dict)),
                ("video", models.JSONField(default=list)),
                ("dealer", models.JSONField(null=True)),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rounds.round",
                    ),
                ),
                (
                    "shoe",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rounds.shoe",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="VisionMessage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("round", "Round"), ("noise", "Noise"), ("rejected", "Rejected")],
                        max_length=8,
                    ),
                ),
                ("uuid", models.UUIDField(db_index=True, null=True, verbose_name="id")),
                ("body", models.BinaryField()),
                ("digest", models.CharField(editable=False, max_length=32)),
                ("error", models.JSONField(null=True)),
                ("arrived_at", models.DateTimeField()),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tables.source",
                    ),
                ),
                (
                    "source_table",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="vision_messages",
                        to="tables.sourcetable",
                    ),
                ),
            ],
            options={
                "verbose_name": "camera message",
            },
        ),
        migrations.AddField(
            model_name="blackjackround",
            name="message",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="round", to="rounds.visionmessage"
            ),
        ),
        migrations.AddIndex(
            model_name="blackjackoutcome",
            index=models.Index(condition=models.Q(("due", True)), fields=["id"], name="outcome_to_publish"),
        ),
        migrations.AddConstraint(
            model_name="blackjackoutcome",
            constraint=models.UniqueConstraint(fields=("round", "rev"), name="one_outcome_per_rev"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["source_table", "round_key"], name="event_by_round"),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(
                fields=("source_table", "position"), name="one_event_per_position"
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(
                fields=("source_table", "epoch", "seq"), name="one_event_per_seq"
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(fields=["source_table", "id"], name="notice_by_stream"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(
                condition=models.Q(("conflict", False), ("origin", "result"), ("problem", ""), _negated=True),
                fields=["created_at"],
                name="unusual_revision",
            ),
        ),
        migrations.AddIndex(
            model_name="seatpayout",
            index=models.Index(fields=["table", "at"], name="seat_payout_by_table"),
        ),
        migrations.AddConstraint(
            model_name="shoe",
            constraint=models.UniqueConstraint(fields=("source_table", "key"), name="one_shoe_per_key"),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(fields=["shoe", "number"], name="round_by_shoe"),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(fields=["table", "id"], name="round_by_table"),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(fields=["source_table", "id"], name="round_by_stream"),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(
                condition=models.Q(("status", "closed")),
                fields=["result_due_at"],
                name="round_awaiting_result",
            ),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(
                condition=models.Q(("open_position__isnull", False), ("revision", None)),
                fields=["source_table"],
                name="round_in_play",
            ),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(
                condition=models.Q(("status", "settled"), _negated=True),
                fields=["status", "id"],
                name="round_not_settled",
            ),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(fields=("key", "source_table"), name="one_round_per_key"),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("revision__isnull", False), ("status__in", ["settled", "cancelled"])),
                    models.Q(("revision", None), ("status__in", ["betting", "closed", "held"])),
                    _connector="OR",
                ),
                name="finished_round_has_outcome",
            ),
        ),
        migrations.AddIndex(
            model_name="visionmessage",
            index=models.Index(fields=["source_table", "kind"], name="vision_message_by_table"),
        ),
        migrations.AddConstraint(
            model_name="visionmessage",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "rejected"), _negated=True),
                fields=("source", "uuid"),
                name="one_message_per_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="visionmessage",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "rejected")),
                fields=("source", "digest"),
                name="one_copy_of_a_reject",
            ),
        ),
        migrations.AddIndex(
            model_name="blackjackround",
            index=models.Index(fields=["source_table", "id"], name="blackjack_round_by_stream"),
        ),
        migrations.AddIndex(
            model_name="blackjackround",
            index=models.Index(
                condition=models.Q(("status", "waiting")),
                fields=["source_table", "id"],
                name="blackjack_round_waiting",
            ),
        ),
    ]

import django.core.serializers.json
import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import tables.brokers
import tables.links
import tables.models.alerts


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AlertChannel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(choices=[("email", "Email"), ("webhook", "Webhook")], max_length=7),
                ),
                ("address", models.CharField(max_length=500)),
                (
                    "signing_secret",
                    models.CharField(
                        default=tables.models.alerts.new_signing_secret, editable=False, max_length=64
                    ),
                ),
                ("incidents", models.BooleanField(default=True)),
                ("disputes", models.BooleanField(default=True)),
                ("origin", models.CharField(max_length=300)),
                ("sent_at", models.DateTimeField(null=True)),
                ("failures", models.PositiveIntegerField(default=0, help_text="In a row.")),
                ("error", models.CharField(blank=True, max_length=200)),
                ("next_try_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=128, unique=True)),
                (
                    "trust",
                    models.CharField(
                        choices=[("manual", "Manual"), ("guarded", "Guarded"), ("trusted", "Trusted")],
                        default="manual",
                        max_length=8,
                    ),
                ),
                (
                    "max_skew_ms",
                    models.PositiveIntegerField(
                        default=2000,
                        help_text="While its clock seems slower than this, it takes no bets.",
                        verbose_name="most skew (ms)",
                    ),
                ),
                (
                    "replay_url",
                    models.CharField(
                        blank=True,
                        help_text="Where a round's footage is. {table}, {shoe}, {round} and {roundKey} are filled in.",
                        max_length=500,
                        validators=[tables.links.validate_replay_url],
                        verbose_name="replay URL",
                    ),
                ),
                (
                    "correction_window_seconds",
                    models.PositiveIntegerField(
                        blank=True, help_text="Leave empty for the trust level's default.", null=True
                    ),
                ),
                (
                    "correction_money",
                    models.DecimalField(
                        blank=True,
                        decimal_places=2,
                        help_text="In base units. Leave empty for the trust level's default.",
                        max_digits=14,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "corrections_per_round",
                    models.PositiveIntegerField(
                        blank=True, help_text="Leave empty for the trust level's default.", null=True
                    ),
                ),
                (
                    "corrections_per_hour",
                    models.PositiveIntegerField(
                        blank=True, help_text="Leave empty for the trust level's default.", null=True
                    ),
                ),
                (
                    "correction_may_overdraw",
                    models.BooleanField(
                        blank=True, help_text="Leave empty for the trust level's default.", null=True
                    ),
                ),
                (
                    "mqtt_url",
                    models.CharField(
                        blank=True,
                        help_text="For blackjack cameras: mqtt://host:1883, or mqtts://host:8883 for TLS.",
                        max_length=300,
                        validators=[tables.brokers.validate_url],
                        verbose_name="broker URL",
                    ),
                ),
                (
                    "mqtt_username",
                    models.CharField(blank=True, max_length=256, verbose_name="broker user name"),
                ),
                (
                    "mqtt_password",
                    models.CharField(blank=True, max_length=1024, verbose_name="broker password"),
                ),
                (
                    "mqtt_ca",
                    models.TextField(
                        blank=True,
                        help_text="In PEM form. Leave empty to trust the system's authorities.",
                        validators=[tables.brokers.validate_authority],
                        verbose_name="certificate authority",
                    ),
                ),
                (
                    "mqtt_round_topic",
                    models.CharField(
                        default="blackjack/{table}/round/final",
                        max_length=200,
                        validators=[tables.brokers.validate_pattern],
                        verbose_name="topic of rounds",
                    ),
                ),
                (
                    "mqtt_outcome_topic",
                    models.CharField(
                        default="blackjack/{table}/round/outcome",
                        max_length=200,
                        validators=[tables.brokers.validate_pattern],
                        verbose_name="topic of outcomes",
                    ),
                ),
                (
                    "mqtt_client_id",
                    models.CharField(
                        default=tables.brokers.new_client_id,
                        editable=False,
                        max_length=23,
                        verbose_name="client id",
                    ),
                ),
                ("mqtt_subscriptions", models.JSONField(default=list, editable=False)),
                ("clock_samples_ms", models.JSONField(default=list, editable=False)),
                ("skew_ms", models.BigIntegerField(default=0, editable=False)),
                ("latency_ms", models.BigIntegerField(default=0, editable=False)),
                ("heard_at", models.DateTimeField(editable=False, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Terms",
            fields=[
                ("digest", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("settings", models.JSONField()),
            ],
            options={
                "verbose_name_plural": "terms",
            },
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=40)),
                ("type", models.CharField(max_length=16)),
                ("code", models.CharField(max_length=40)),
                ("text", models.TextField()),
                ("path", models.CharField(max_length=200)),
                ("at", models.DateTimeField()),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="waiting",
                        to="tables.alertchannel",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SourceTable",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                (
                    "game",
                    models.CharField(blank=True, help_text="As its latest event has it.", max_length=16),
                ),
                ("discovered_at", models.DateTimeField()),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="source_tables",
                        to="tables.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Incident",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.CharField(editable=False, max_length=128)),
                ("code", models.CharField(max_length=40)),
                ("message", models.TextField(help_text="About the latest repeat.")),
                ("count", models.PositiveBigIntegerField(default=1)),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                ("alerted_at", models.DateTimeField(editable=False, null=True)),
                ("resolved_at", models.DateTimeField(null=True)),
                (
                    "resolved_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="incidents",
                        to="tables.source",
                    ),
                ),
                (
                    "source_table",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="incidents",
                        to="tables.sourcetable",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SourceToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "hint",
                    models.CharField(
                        editable=False, help_text="The token's first characters.", max_length=16
                    ),
                ),
                ("created_at", models.DateTimeField(editable=False)),
                (
                    "ends_at",
                    models.DateTimeField(
                        editable=False, help_text="When it expires, or was revoked.", null=True
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to="tables.source"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="StaffAction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                ("action", models.CharField(max_length=64)),
                ("target_type", models.CharField(max_length=64)),
                ("target_id", models.CharField(max_length=64)),
                ("target", models.CharField(max_length=255)),
                ("reason", models.TextField(blank=True)),
                (
                    "before",
                    models.JSONField(default=dict, encoder=django.core.serializers.json.DjangoJSONEncoder),
                ),
                (
                    "after",
                    models.JSONField(default=dict, encoder=django.core.serializers.json.DjangoJSONEncoder),
                ),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "staff log",
            },
        ),
        migrations.CreateModel(
            name="Table",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "code",
                    models.CharField(
                        max_length=64,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^(?!\\.+\\Z)[A-Za-z0-9_.:-]+\\Z",
                                "Use letters, digits and _ . : - alone, and not only dots.",
                            )
                        ],
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        blank=True, help_text="Leave empty for the source's own name.", max_length=128
                    ),
                ),
                ("game", models.CharField(max_length=16)),
                ("bound_at", models.DateTimeField(null=True)),
                ("shown", models.TextField(default="", editable=False)),
                ("version", models.BigIntegerField(default=0, editable=False)),
                (
                    "source_table",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="table",
                        to="tables.sourcetable",
                    ),
                ),
                (
                    "terms",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tables.terms",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reason", models.CharField(max_length=500)),
                ("at", models.DateTimeField()),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "source",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pause",
                        to="tables.source",
                    ),
                ),
                (
                    "table",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pause",
                        to="tables.table",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="sourcetable",
            constraint=models.UniqueConstraint(fields=("source", "name"), name="one_table_per_name"),
        ),
        migrations.AddIndex(
            model_name="incident",
            index=models.Index(
                condition=models.Q(("alerted_at", None)), fields=["id"], name="incident_to_alert"
            ),
        ),
        migrations.AddConstraint(
            model_name="incident",
            constraint=models.UniqueConstraint(
                condition=models.Q(("resolved_at", None)), fields=("fingerprint",), name="one_open_incident"
            ),
        ),
        migrations.AddIndex(
            model_name="staffaction",
            index=models.Index(fields=["target_type", "target_id"], name="staff_action_by_target"),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.CheckConstraint(
                condition=models.Q(("table", None), ("source", None), _connector="OR"), name="pause_one_thing"
            ),
        ),
    ]

from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models

from tables import brokers, external_urls
from tables.models.credentials import Credential

SILENT_AFTER = timedelta(seconds=10)
LEVEL_DEFAULT = "Leave empty for the trust level's default."


def is_silent(heard_at: datetime | None, now: datetime) -> bool:
    """Tell whether a source has stopped sending. One that has never sent a heartbeat is not silent."""
    return heard_at is not None and now - heard_at >= SILENT_AFTER


class Trust(models.TextChoices):
    MANUAL = "manual"
    GUARDED = "guarded"
    TRUSTED = "trusted"


class Source(models.Model):
    """One studio."""

    name = models.CharField(max_length=128, unique=True)
    trust = models.CharField(max_length=8, choices=Trust, default=Trust.MANUAL)
    max_skew_ms = models.PositiveIntegerField(
        "most skew (ms)", default=2000, help_text="While its clock seems slower than this, it takes no bets."
    )
    replay_url = models.CharField(
        "replay URL",
        max_length=500,
        blank=True,
        validators=[external_urls.validate_replay_url],
        help_text="Where a round's footage is. {table}, {shoe}, {round} and {roundKey} are filled in.",
    )

    correction_window_seconds = models.PositiveIntegerField(null=True, blank=True, help_text=LEVEL_DEFAULT)
    correction_money = models.DecimalField(
        max_digits=14,
        decimal_places=2,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text=f"In base units. {LEVEL_DEFAULT}",
    )
    corrections_per_round = models.PositiveIntegerField(null=True, blank=True, help_text=LEVEL_DEFAULT)
    corrections_per_hour = models.PositiveIntegerField(null=True, blank=True, help_text=LEVEL_DEFAULT)
    correction_may_overdraw = models.BooleanField(null=True, blank=True, help_text=LEVEL_DEFAULT)

    mqtt_url = models.CharField(
        "broker URL",
        max_length=300,
        blank=True,
        validators=[brokers.validate_url],
        help_text="For blackjack cameras: mqtt://host:1883, or mqtts://host:8883 for TLS.",
    )
    mqtt_username = models.CharField("broker user name", max_length=256, blank=True)
    mqtt_password = models.CharField("broker password", max_length=1024, blank=True)
    mqtt_ca = models.TextField(
        "certificate authority",
        blank=True,
        validators=[brokers.validate_authority],
        help_text="In PEM form. Leave empty to trust the system's authorities.",
    )
    mqtt_round_topic = models.CharField(
        "topic of rounds",
        max_length=200,
        default="blackjack/{table}/round/final",
        validators=[brokers.validate_pattern],
    )
    mqtt_outcome_topic = models.CharField(
        "topic of outcomes",
        max_length=200,
        default="blackjack/{table}/round/outcome",
        validators=[brokers.validate_pattern],
    )
    #: The broker keeps our undelivered messages under this id, so it never changes.
    mqtt_client_id = models.CharField(
        "client id", max_length=23, default=brokers.new_client_id, editable=False
    )
    #: Every pattern that we have subscribed to. Undelivered rounds can still use an earlier pattern.
    mqtt_subscriptions = models.JSONField(default=list, editable=False)

    clock_samples_ms = models.JSONField(default=list, editable=False)
    skew_ms = models.BigIntegerField(default=0, editable=False)
    latency_ms = models.BigIntegerField(default=0, editable=False)
    #: When the source last sent anything. Null until its first heartbeat: before that it is never silent.
    heard_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.mqtt_ca and not self.mqtt_url.lower().startswith("mqtts:"):
            raise ValidationError({"mqtt_ca": "A certificate authority needs an mqtts:// URL."})
        if brokers.overlap(self.mqtt_round_topic, self.mqtt_outcome_topic):
            raise ValidationError({"mqtt_outcome_topic": "Outcomes on this topic would come back as rounds."})

    def is_silent(self, now: datetime) -> bool:
        return is_silent(self.heard_at, now)


class SourceToken(Credential):
    PREFIX = "src"

    source = models.ForeignKey(Source, models.CASCADE, related_name="tokens")

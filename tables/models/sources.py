from collections.abc import Iterable
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from common import names
from common.encrypted_fields import EncryptedField
from common.encryption import why_unreadable
from tables import brokers, external_urls
from tables.models.credentials import Credential

SILENT_AFTER = timedelta(seconds=10)
LEVEL_DEFAULT = "Leave empty for the trust level's default."


def is_silent(heard_at: datetime | None, now: datetime) -> bool:
    """Tell whether a source has stopped sending. One that has never sent a heartbeat is not silent."""
    return heard_at is not None and now - heard_at >= SILENT_AFTER


class Trust(models.TextChoices):
    MANUAL = "manual", pgettext_lazy("trust level", "Manual")
    GUARDED = "guarded", pgettext_lazy("trust level", "Guarded")
    TRUSTED = "trusted", pgettext_lazy("trust level", "Trusted")


class BrokerState(models.TextChoices):
    """What the MQTT consumer last said of its connection to a source's broker."""

    STOPPED = "stopped", pgettext_lazy("broker state", "Stopped")
    #: It has not subscribed yet, or has been failing for only a short while.
    CONNECTING = "connecting", pgettext_lazy("broker state", "Connecting")
    CONNECTED = "connected", pgettext_lazy("broker state", "Connected")
    UNAVAILABLE = "unavailable", pgettext_lazy("broker state", "Unavailable")


class Source(models.Model):
    """One studio."""

    name = models.CharField(_("name"), max_length=128, unique=True)
    trust = models.CharField(_("trust"), max_length=8, choices=Trust, default=Trust.MANUAL)
    retired_at = models.DateTimeField(null=True, editable=False)
    max_skew_ms = models.PositiveIntegerField(
        _("most skew (ms)"),
        default=2000,
        help_text=_("While its clock seems slower than this, it takes no bets."),
    )
    replay_url = models.CharField(
        _("replay URL"),
        max_length=500,
        blank=True,
        validators=[external_urls.validate_replay_url],
        help_text=_("Where a round's footage is. {table}, {shoe}, {round} and {roundKey} are filled in."),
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
        _("broker URL"),
        max_length=300,
        blank=True,
        validators=[brokers.validate_url],
        help_text=_("For blackjack cameras: mqtt://host:1883, or mqtts://host:8883 for TLS."),
    )
    mqtt_username = models.CharField(_("broker user name"), max_length=256, blank=True)
    mqtt_password = EncryptedField(_("broker password"), max_length=1024, blank=True)
    mqtt_ca = models.TextField(
        _("certificate authority"),
        blank=True,
        validators=[brokers.validate_authority],
        help_text=_("In PEM form. Leave empty to trust the system's authorities."),
    )
    mqtt_certificate = models.TextField(
        _("client certificate"),
        blank=True,
        validators=[brokers.validate_certificate],
        help_text=_("In PEM form, with any intermediates after it. Only for a broker that asks for one."),
    )
    mqtt_key = EncryptedField(_("client key"), blank=True)
    mqtt_5 = models.BooleanField(
        _("use MQTT 5"),
        default=False,
        help_text=_(
            "If the broker has it. Under 3.1.1, a broker can drop a forbidden outcome without a word."
        ),
    )
    mqtt_round_topic = models.CharField(
        _("topic of rounds"),
        max_length=200,
        default="blackjack/{table}/round/final",
        validators=[brokers.validate_pattern],
    )
    mqtt_outcome_topic = models.CharField(
        _("topic of outcomes"),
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
    #: The broker with which we last subscribed, and which should therefore hold our session.
    mqtt_session_url = models.CharField(max_length=300, blank=True, editable=False)
    #: These two are true only while `mqtt_checked_at` is recent: see `source_health.broker`.
    mqtt_state = models.CharField(
        max_length=11, choices=BrokerState, default=BrokerState.STOPPED, editable=False
    )
    mqtt_fault = models.TextField(blank=True, editable=False)
    mqtt_fault_phrase = models.JSONField(null=True, editable=False)
    mqtt_checked_at = models.DateTimeField(null=True, editable=False)

    clock_samples_ms = models.JSONField(default=list, editable=False)
    skew_ms = models.BigIntegerField(default=0, editable=False)
    latency_ms = models.BigIntegerField(default=0, editable=False)
    #: When the source last sent anything. Null until its first heartbeat: before that it is never silent.
    heard_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = _("source")
        verbose_name_plural = _("sources")

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        names.require_distinct(self, "name")
        if not self.mqtt_url.lower().startswith("mqtts:"):
            if self.mqtt_ca:
                raise ValidationError({"mqtt_ca": _("A certificate authority needs an mqtts:// URL.")})
            if self.mqtt_certificate:
                raise ValidationError({"mqtt_certificate": _("A client certificate needs an mqtts:// URL.")})
        if not (unreadable := why_unreadable(self.mqtt_key)):
            brokers.validate_identity(self.mqtt_certificate, self.mqtt_key)
        elif not Source.objects.filter(pk=self.pk, mqtt_certificate=self.mqtt_certificate).exists():
            raise ValidationError({"mqtt_key": unreadable.detail})  # a new certificate cannot be checked
        if brokers.overlap(self.mqtt_round_topic, self.mqtt_outcome_topic):
            raise ValidationError(
                {"mqtt_outcome_topic": _("Outcomes on this topic would come back as rounds.")}
            )
        # A pair that is already stored stays editable. Its incident tells admins of it.
        unchanged = Source.objects.filter(
            pk=self.pk,
            mqtt_url=self.mqtt_url,
            mqtt_round_topic=self.mqtt_round_topic,
            mqtt_outcome_topic=self.mqtt_outcome_topic,
        )
        if not unchanged.exists() and (rival := self.topic_rival(Source.objects.all())):
            message = _(
                "%(source)s already uses this broker, with the topics %(rounds)s and %(outcomes)s. "
                "Choose others."
            ) % {"source": rival, "rounds": rival.mqtt_round_topic, "outcomes": rival.mqtt_outcome_topic}
            raise ValidationError({"mqtt_round_topic": message})

    def topic_rival(self, sources: Iterable["Source"]) -> "Source | None":
        """Return another source on the same broker that would read this one's messages, or be read by it."""
        for other in sources if self.mqtt_url else ():
            is_rival = other.pk != self.pk and not other.retired_at
            if (
                is_rival
                and brokers.same_broker(self.mqtt_url, other.mqtt_url)
                and (
                    brokers.overlap(self.mqtt_round_topic, other.mqtt_round_topic)
                    or brokers.overlap(self.mqtt_round_topic, other.mqtt_outcome_topic)
                    or brokers.overlap(self.mqtt_outcome_topic, other.mqtt_round_topic)
                )
            ):
                return other
        return None

    def is_silent(self, now: datetime) -> bool:
        return is_silent(self.heard_at, now)


class SourceToken(Credential):
    PREFIX = "src"

    source = models.ForeignKey(Source, models.CASCADE, related_name="tokens")

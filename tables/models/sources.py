from datetime import datetime, timedelta

from django.core.validators import MinValueValidator
from django.db import models

from tables.models.credentials import Credential

SILENT_AFTER = timedelta(seconds=10)
LEVEL_DEFAULT = "Leave empty for the trust level's default."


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

    clock_samples_ms = models.JSONField(default=list, editable=False)
    skew_ms = models.BigIntegerField(default=0, editable=False)
    latency_ms = models.BigIntegerField(default=0, editable=False)
    #: Anything at all from the source. Null until its first heartbeat: only then can it fall silent.
    heard_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return self.name

    def is_silent(self, now: datetime) -> bool:
        return self.heard_at is not None and now - self.heard_at >= SILENT_AFTER


class SourceToken(Credential):
    PREFIX = "src"

    source = models.ForeignKey(Source, models.CASCADE, related_name="tokens")

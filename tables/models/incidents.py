from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from common import formats
from common.phrases import Text
from tables import phrases
from tables.models.sources import Source
from tables.models.tables import SourceTable


class Incident(models.Model):
    """A fault in a feed, for admins. Repeats are counted on the open one."""

    fingerprint = models.CharField(max_length=128, editable=False)
    source = models.ForeignKey(
        Source, models.PROTECT, null=True, related_name="incidents", verbose_name=_("source")
    )
    source_table = models.ForeignKey(SourceTable, models.PROTECT, null=True, related_name="incidents")
    code = models.CharField(max_length=40)
    message = models.TextField(help_text="About the latest repeat.")
    message_phrase = models.JSONField(null=True, editable=False)
    count = models.PositiveBigIntegerField(default=1)
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()
    alerted_at = models.DateTimeField(null=True, editable=False)
    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    #: The condition that it is about was still there at the last look, even if an admin has resolved it.
    stands = models.BooleanField(default=False, editable=False)

    class Meta:
        verbose_name = _("incident")
        verbose_name_plural = _("incidents")
        constraints = [
            models.UniqueConstraint(
                fields=["fingerprint"], condition=Q(resolved_at=None), name="one_open_incident"
            )
        ]
        indexes = [
            models.Index(fields=["id"], condition=Q(alerted_at=None), name="incident_to_alert"),
            models.Index(fields=["id"], condition=Q(stands=True), name="incident_standing"),
        ]

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> Text:
        return phrases.INCIDENT(code=self.code, place=self.source_table or self.source or "Cutcard")

    def get_message_display(self) -> str:
        return formats.stored(self.message, self.message_phrase)

    @property
    def is_cleared(self) -> bool:
        """Tell whether Cutcard resolved it, and not a person."""
        return self.resolved_at is not None and self.resolved_by_id is None

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models import Q

from tables.models.catalogue import SourceTable
from tables.models.sources import Source


class Incident(models.Model):
    """A fault in a feed, for admins. Repeats are counted on the open one."""

    fingerprint = models.CharField(max_length=128, editable=False)
    source = models.ForeignKey(Source, models.PROTECT, null=True, related_name="incidents")
    source_table = models.ForeignKey(SourceTable, models.PROTECT, null=True, related_name="incidents")
    code = models.CharField(max_length=40)
    message = models.TextField(help_text="About the latest repeat.")
    count = models.PositiveBigIntegerField(default=1)
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()
    alerted_at = models.DateTimeField(null=True, editable=False)
    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["fingerprint"], condition=Q(resolved_at=None), name="one_open_incident"
            )
        ]
        indexes = [models.Index(fields=["id"], condition=Q(alerted_at=None), name="incident_to_alert")]

    def __str__(self) -> str:
        return f"{self.code} at {self.source_table or self.source or 'Cutcard'}"


class StaffAction(models.Model):
    """The staff log: who did what, when and why. Nobody is named for a shell command."""

    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField()
    action = models.CharField(max_length=64)
    target_type = models.CharField(max_length=64)
    target_id = models.CharField(max_length=64)
    target = models.CharField(max_length=255)
    reason = models.TextField(blank=True)
    before = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    after = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    class Meta:
        verbose_name_plural = "staff log"
        indexes = [models.Index(fields=["target_type", "target_id"], name="staff_action_by_target")]

    def __str__(self) -> str:
        return f"{self.action}: {self.target}"

    @property
    def changes(self) -> list[tuple[str, object, object]]:
        """Each name with its value before and after."""
        return [(name, self.before.get(name), self.after.get(name)) for name in self.before | self.after]

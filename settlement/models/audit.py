from django.db import models


class AuditCheckpoint(models.Model):
    """How far the hourly audit has proved the books. There is one row. Without it, the audit starts over."""

    position = models.JSONField(default=dict, help_text="An `audit_steps.Position`.")
    version = models.BigIntegerField(default=0, help_text="Rises with each step, so that two audits notice.")
    proved_at = models.DateTimeField(null=True, help_text="When the last audit began that ended clean.")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "The audit's checkpoint"

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils.translation import gettext_lazy as _

COMMAND_LINE = "From the command line."


class StaffAction(models.Model):
    """One entry in the staff log: who did what, when and why. `by` is null for a command, or for Cutcard."""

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
        verbose_name = _("staff action")
        verbose_name_plural = _("staff log")
        indexes = [models.Index(fields=["target_type", "target_id"], name="staff_action_by_target")]

    def __str__(self) -> str:
        return f"{self.action}: {self.target}"

    @property
    def actor(self) -> str:
        return str(self.by or ("Command line" if self.reason == COMMAND_LINE else "Cutcard"))

    @property
    def changes(self) -> list[tuple[str, object, object]]:
        """Return each changed name with its value before and after."""
        return [(name, self.before.get(name), self.after.get(name)) for name in self.before | self.after]

from typing import Any

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils.translation import gettext_lazy as _

from common import formats
from tables import phrases, staff_actions

COMMAND_LINE = phrases.COMMAND_LINE()


class StaffAction(models.Model):
    """One entry in the staff log: who did what, when and why. `by` is null for a command, or for Cutcard."""

    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField()
    action = models.CharField(max_length=64)
    target_type = models.CharField(max_length=64)
    target_id = models.CharField(max_length=64)
    target = models.CharField(max_length=255)
    target_phrase = models.JSONField(null=True, editable=False)
    reason = models.TextField(blank=True)
    reason_phrase = models.JSONField(null=True, editable=False)
    before = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    after = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    class Meta:
        verbose_name = _("staff action")
        verbose_name_plural = _("staff log")
        indexes = [models.Index(fields=["target_type", "target_id"], name="staff_action_by_target")]

    def __str__(self) -> str:
        return formats.labelled(self.get_action_display(), self.get_target_display())

    def get_action_display(self) -> str:
        """Return the action's label. A script may have logged an action that has none."""
        return str(staff_actions.LABELS.get(self.action, self.action))

    def get_target_display(self) -> str:
        return formats.stored(self.target, self.target_phrase)

    def get_reason_display(self) -> str:
        return formats.stored(self.reason, self.reason_phrase)

    @property
    def actor(self) -> str:
        return str(self.by or (_("Command line") if self.reason == COMMAND_LINE else "Cutcard"))

    @property
    def changes(self) -> list[tuple[str, object, object]]:
        """Return each changed name with its value before and after."""
        names = [name for name in self.before | self.after if not name.endswith("_phrase")]
        return [(name, _value(self.before, name), _value(self.after, name)) for name in names]


class StaffLogLink(models.Model):
    """An entry's place in the staff log's hash chain: see `tables.log_chain`."""

    entry = models.OneToOneField(
        StaffAction, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="link"
    )
    entry_digest = models.CharField(max_length=64)
    #: These two are empty until just after the entry's transaction has committed.
    position = models.BigIntegerField(null=True, unique=True)
    digest = models.CharField(max_length=64, blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Link of staff action {self.pk}"


def _value(values: dict[str, Any], name: str) -> object:
    phrase = values.get(f"{name}_phrase")
    return formats.stored(values[name], phrase) if phrase else values.get(name)

from django.conf import settings
from django.db import models


class Proposal(models.Model):
    """Something that one person asks for, and that may need a second person's answer."""

    reason = models.TextField()
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField(db_index=True)
    second = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    second_at = models.DateTimeField(null=True)
    second_reason = models.TextField(blank=True, default="")
    rejection_unread = models.BooleanField(default=False, help_text="Until its proposer opens its page.")

    class Meta:
        abstract = True

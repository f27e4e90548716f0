from django.db import models


class Proposal(models.Model):
    """Something that one person asks for, and that may need a second person's answer."""

    second_reason = models.TextField(blank=True, default="")
    rejection_unread = models.BooleanField(default=False, help_text="Until its proposer opens its page.")

    class Meta:
        abstract = True

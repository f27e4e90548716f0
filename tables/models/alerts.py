import secrets
from urllib.parse import urlsplit

from django.db import models
from django.utils.translation import gettext_lazy as _

from common import formats, names
from common.encrypted_fields import EncryptedField, EncryptedURLField
from common.encryption import why_unreadable
from tables import phrases


def new_signing_secret() -> str:
    return secrets.token_urlsafe(32)


class AlertChannel(models.Model):
    """An email address or a webhook that is sent alerts about new incidents and disputes."""

    class Kind(models.TextChoices):
        EMAIL = "email", _("Email")
        WEBHOOK = "webhook", _("Webhook")

    kind = models.CharField(_("kind"), max_length=7, choices=Kind)
    #: A webhook's URL is often its password, so only `str()` of a channel is ever shown or logged.
    address = EncryptedURLField(max_length=500)
    signing_secret = EncryptedField(max_length=64, default=new_signing_secret, editable=False)
    incidents = models.BooleanField(_("incidents"), default=True)
    disputes = models.BooleanField(_("disputes"), default=True)
    #: The back office's base URL, as used by the admin who added the channel. Links in alerts begin with it.
    origin = models.CharField(max_length=300)

    sent_at = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    error = models.CharField(max_length=200, blank=True)
    error_phrase = models.JSONField(null=True, editable=False)
    #: After a failure, and while a worker is sending, nobody else tries before this.
    next_try_at = models.DateTimeField()
    #: When a try last failed for want of an encryption key. Its alerts then wait for a day from this.
    unreadable_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = _("alert channel")
        verbose_name_plural = _("alert channels")

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> str:
        if self.kind == self.Kind.EMAIL:
            return self.address
        if why_unreadable(self.address):
            return phrases.UNREADABLE_WEBHOOK(id=self.pk)
        return phrases.WEBHOOK(host=urlsplit(self.address).hostname)

    def get_error_display(self) -> str:
        return formats.stored(self.error, self.error_phrase)

    @property
    def recipient(self) -> object:
        """Return a value that is equal for two spellings of one address. The case of a URL's path counts."""
        if self.kind == self.Kind.EMAIL:
            return names.folded(self.address)
        if why_unreadable(self.address):
            return self.address
        url = urlsplit(self.address)
        server = names.folded(url.netloc).removesuffix(":443" if url.scheme == "https" else ":80")
        return url.scheme, server, url.path or "/", url.query


class Alert(models.Model):
    """One message that has not been delivered to its channel yet."""

    channel = models.ForeignKey(AlertChannel, models.CASCADE, related_name="waiting")
    #: Names what it is about, so that a receiver can detect a repeat: `incident-12`.
    key = models.CharField(max_length=40)
    type = models.CharField(max_length=16)
    code = models.CharField(max_length=40)
    text = models.TextField()
    path = models.CharField(max_length=200)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.text

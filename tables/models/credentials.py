import hashlib
import secrets
from datetime import datetime
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import Q


class Credential(models.Model):
    """A bearer token. Only its hash is kept; it is random enough to need no salt or stretching."""

    PREFIX: ClassVar[str]

    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(max_length=16, editable=False, help_text="The token's first characters.")
    created_at = models.DateTimeField(editable=False)
    ends_at = models.DateTimeField(null=True, editable=False, help_text="When it expires, or was revoked.")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.hint}…"

    @staticmethod
    def digest_of(token: str) -> str:
        return hashlib.sha256(token.encode(errors="replace")).hexdigest()

    @classmethod
    def issue(cls, *, now: datetime, **fields: Any) -> str:
        """Store a new token's hash and return the token. It cannot be read again."""
        token = f"{cls.PREFIX}_{secrets.token_urlsafe(32)}"
        cls._default_manager.create(digest=cls.digest_of(token), hint=token[:10], created_at=now, **fields)
        return token

    @classmethod
    def live(cls, now: datetime) -> models.QuerySet[Self]:
        return cls._default_manager.filter(Q(ends_at=None) | Q(ends_at__gt=now))

    @classmethod
    def hints(cls, now: datetime, **which: Any) -> str:
        """Name the tokens that work now, oldest first."""
        return ", ".join(map(str, cls.live(now).filter(**which).order_by("pk")))

    @classmethod
    def end(cls, *, at: datetime, **which: Any) -> int:
        """Revoke tokens, now or after an overlap. It never lengthens a token's life."""
        return cls.live(at).filter(**which).update(ends_at=at)

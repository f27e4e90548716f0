"""Adding sources, and telling who is calling."""

from datetime import datetime

from django.db import transaction

from tables.models import Source, SourceToken
from tables.problems import Refusal
from tables.staff import Act


@transaction.atomic
def add_source(source: Source, *, act: Act) -> str:
    """Save a new source and return its first token."""
    source.full_clean()
    source.save()
    act.log("add source", source, after={"trust": source.trust})
    return SourceToken.issue(source=source, now=act.now)


def bearer(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def authenticate(token: str, now: datetime) -> Source:
    try:
        return SourceToken.live(now).select_related("source").get(digest=SourceToken.digest_of(token)).source
    except SourceToken.DoesNotExist:
        raise Refusal(
            "UNAUTHENTICATED", "Send a source token as `Authorization: Bearer <token>`.", 401
        ) from None

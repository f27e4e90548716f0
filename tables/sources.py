"""Adds and changes sources, manages their tokens, and authenticates their requests."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from common.errors import Refusal
from common.prepared import compiled
from tables.models import Source, SourceToken
from tables.models.sources import BrokerState
from tables.staff_log import Act

#: A source's fields that no page and no log may show.
SECRETS = ("mqtt_password", "mqtt_key")


@transaction.atomic
def add_source(source: Source, *, act: Act) -> str:
    """Save a new source and return its first token."""
    source.full_clean()
    source.mqtt_checked_at = act.now  # which gives the MQTT consumer time to find it
    source.save()
    act.log("add source", source, after={"name": source.name, "trust": source.trust})
    return SourceToken.issue(source=source, now=act.now)


@transaction.atomic
def change_source(source: Source, values: Mapping[str, object], *, act: Act) -> None:
    """Save and log the values that differ. Other columns are not written, since heartbeats update them."""
    stored = Source.objects.select_for_update(no_key=True).get(pk=source.pk)
    if after := {name: value for name, value in values.items() if value != getattr(stored, name)}:
        before = {name: getattr(stored, name) for name in after}
        Source.objects.filter(pk=source.pk).update(**after)
        if any(name.startswith("mqtt_") for name in after):
            # What is known of the connection was found with the old settings.
            Source.objects.filter(pk=source.pk).update(
                mqtt_state=BrokerState.STOPPED, mqtt_checked_at=act.now
            )
        source.refresh_from_db()
        act.log("change source", source, before=_without_secrets(before), after=_without_secrets(after))


def _without_secrets(values: Mapping[str, object]) -> dict[str, object]:
    return {name: "(secret)" if name in SECRETS and value else value for name, value in values.items()}


@transaction.atomic
def issue_token(source: Source, *, act: Act, overlap: timedelta | None = None) -> str:
    """Create a token and return it. It cannot be read again.

    With an `overlap` this is a rotation: the older tokens expire after that long.
    """
    if Source.objects.select_for_update(no_key=True).get(pk=source.pk).retired_at:
        raise Refusal("SOURCE_RETIRED", _("%(source)s is retired. Reinstate it first.") % {"source": source})
    if overlap is None:
        act.log("issue token", source)
    else:
        SourceToken.end(source=source, at=act.now + overlap)
        act.log("rotate tokens", source, after={"older tokens end": act.now + overlap})
    return SourceToken.issue(source=source, now=act.now)


@transaction.atomic
def revoke_token(token: SourceToken, *, act: Act) -> None:
    if SourceToken.end(pk=token.pk, at=act.now):
        act.log("revoke token", token.source, before={"token": str(token)})


def bearer_token(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def authenticate(token: str, now: datetime) -> Source:
    for found in _live_tokens(SourceToken.digest_of(token), now):
        return found.source
    raise Refusal("UNAUTHENTICATED", "Send a source token as `Authorization: Bearer <token>`.", 401)


@compiled
def _live_tokens(digest: str, now: datetime) -> QuerySet[SourceToken]:
    return SourceToken.live(now).filter(digest=digest).select_related("source")

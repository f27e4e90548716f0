"""Finds a source's streams by name, and creates the ones that are new."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from common.errors import Refusal
from common.phrases import Text, number
from common.prepared import compiled
from rounds.feed import phrases
from rounds.models import Inbox, Stream
from tables.models import Source, SourceTable

MAX_SOURCE_TABLES = 1000


class Undiscovered(Exception):
    """A source has named a table that has no stream yet."""


def too_many_tables() -> Text:
    return phrases.TOO_MANY_TABLES(most=number(MAX_SOURCE_TABLES))


def lock_inboxes(source: Source, names: Collection[str]) -> dict[str, Inbox]:
    """Lock the inboxes that exist for these table names, in the order of their ids. Return them by name."""
    return {inbox.source_table.name: inbox for inbox in _for_update(source.pk, *names)} if names else {}


def lock_all_inboxes(source: Source) -> dict[str, Inbox]:
    return lock_inboxes(source, list(source.source_tables.values_list("name", flat=True)))


@compiled
def _for_update(source_id: int, *names: str) -> QuerySet[Inbox]:
    return (
        Inbox.objects.filter(source_table__source=source_id, source_table__name__in=names)
        .select_related("source_table")
        .select_for_update(of=["self"], no_key=True)
        .order_by("pk")
    )


@transaction.atomic
def discover(source: Source, names: Collection[str], *, now: datetime, game: str = "") -> None:
    """Create a stream for each name that has none. Call it with no inbox locked."""
    Source.objects.select_for_update(no_key=True).get(pk=source.pk)
    known = set(source.source_tables.values_list("name", flat=True))
    new = sorted(set(names) - known)
    if len(known) + len(new) > MAX_SOURCE_TABLES:
        raise Refusal("TOO_MANY_TABLES", f"{too_many_tables()}.", 422)
    found = SourceTable.objects.bulk_create(
        SourceTable(source=source, name=name, game=game, discovered_at=now) for name in new
    )
    Inbox.objects.bulk_create(Inbox(source_table=source_table) for source_table in found)
    Stream.objects.bulk_create(Stream(source_table=source_table) for source_table in found)

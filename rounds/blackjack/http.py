"""Blackjack over HTTP, for a camera that has no broker."""

from datetime import datetime
from uuid import UUID

import msgspec
from django.http import HttpRequest

from common.errors import Refusal
from common.parsing import convert
from rounds.blackjack import inbox
from rounds.feed.http import source_view
from rounds.feed.schema import Name
from rounds.models import BlackjackRound
from tables.models import Source


@source_view("POST")
def post_round(request: HttpRequest, source: Source, now: datetime, table: str) -> object:
    return inbox.receive(source, table, request.body, now=now)


@source_view("GET")
def get_outcome(request: HttpRequest, source: Source, now: datetime, table: str, id: str) -> object:
    rounds = BlackjackRound.objects.filter(source_table__source=source).select_related("outcome")
    try:
        round_ = rounds.get(source_table__name=convert(table, Name), uuid=UUID(id))
    except (ValueError, BlackjackRound.DoesNotExist):
        raise Refusal("NOT_FOUND", "This table has no round with that id.", 404) from None
    if round_.outcome is None:
        detail = "The round is stored. It gets its outcome once the table is bound and a worker has seen it."
        raise Refusal("OUTCOME_PENDING", detail, 404)
    return msgspec.Raw(round_.outcome.body)

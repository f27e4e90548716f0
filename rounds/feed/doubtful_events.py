"""Weighs the events that cannot be taken at their word: refused, of an unknown type, or out of place.

Such an event shuts the gate if it may be the end of the open round's betting, and otherwise leaves it alone.
"""

from collections.abc import Collection
from datetime import datetime

from django.db.models import QuerySet

from common.prepared import compiled
from rounds.feed import betting_gate
from rounds.feed.outlines import Outline, loose_name
from rounds.models import Event, Inbox

#: For a close and for a result, the events after which a round no longer waits for it.
SUPERSEDED_BY = {
    "round.close": {"round.close", "card", "reveal", "round.result", "round.correct", "round.cancel"},
    "round.result": {"round.result", "round.correct", "round.cancel"},
}


def weigh(inbox: Inbox, event: Event, outline: Outline, *, unsaved: list[Event]) -> datetime | None:
    """Shut the gate if the event may end the latest round's betting.

    Return the time from which it makes that round's bets late, or None if it makes none late.
    """
    at = _time(inbox, event, outline)
    if outline.type == "table.status" and not outline.may_be_card:
        if not outline.says_open:
            betting_gate.shut(inbox)
        return None
    if not (outline.may_be_card or _may_end_betting(inbox, outline, at, unsaved)):
        return None
    betting_gate.shut(inbox)
    # An event from before the round opened says nothing of its bets, unless it names the round.
    counts = inbox.opened_at and (outline.round_key == inbox.round_key or at > inbox.opened_at)
    return at if counts else None


def bar_opens(inbox: Inbox, event: Event, outline: Outline) -> None:
    """Keep the event's own round from opening later, when its lost or rejected `round.open` is resent.

    The event's key may be wrong, so a round that began before the event is barred too.
    """
    if outline.stops_round:
        betting_gate.block_round(inbox, outline.stops_round)
    if outline.sent_at and not outline.zone_guessed and outline.may_be_card:
        at = event.time(outline.sent_at)
        inbox.barred_until = max(at, inbox.barred_until or at)


def streams_for(outline: Outline, inboxes: Collection[Inbox]) -> list[tuple[Inbox, Outline]]:
    """Return the streams that an event with no readable table may belong to, each with what to weigh.

    That is the stream whose latest round it names. Otherwise, if it may be a card, close or result, it is
    those whose names resemble its invalid one, or all of them if it has none.
    """
    if named := [inbox for inbox in inboxes if inbox.round_key == outline.round_key]:
        return [(inbox, outline) for inbox in named]
    if outline.may_be_card or outline.type in SUPERSEDED_BY:
        unlabelled = outline._replace(shoe=None, round=None, round_key=None)
        return [
            (inbox, unlabelled)
            for inbox in inboxes
            if outline.loose_table in ("", loose_name(inbox.source_table.name))
        ]
    return []


def _time(inbox: Inbox, event: Event, outline: Outline) -> datetime:
    """Return when the event happened, or when it arrived if its stamp cannot be believed."""
    if outline.sent_at is None:
        return event.arrived_at
    at = event.time(outline.sent_at)
    return event.arrived_at if outline.zone_guessed and inbox.opened_at and at < inbox.opened_at else at


def _may_end_betting(inbox: Inbox, outline: Outline, at: datetime, unsaved: list[Event]) -> bool:
    """Tell whether an event that is no card could still be the latest round's end, or come after it."""
    if outline.type in ("table.info", "dealer.change", "heartbeat"):
        return False
    if outline.round_key == inbox.round_key and outline.type not in ("shoe.start", "shoe.end"):
        return outline.type != "round.open"
    if inbox.opened_at and at < inbox.opened_at:
        return False
    match outline.type:
        case "shoe.start" | "shoe.end":
            return not outline.shoe or betting_gate.is_ahead(inbox, outline.shoe, 0)
        case "round.open" | "round.correct" | "round.cancel":
            return not _names_earlier_round(inbox, outline)
        case "round.close" | "round.result":
            return not (_names_earlier_round(inbox, outline) and _is_awaited(inbox, outline, unsaved))
    return True


def _names_earlier_round(inbox: Inbox, outline: Outline) -> bool:
    if not (outline.shoe and outline.round and outline.round_key):
        return False
    is_latest = (outline.shoe, outline.round) == (inbox.shoe, inbox.round_number)
    return not (is_latest or betting_gate.is_ahead(inbox, outline.shoe, outline.round))


def _is_awaited(inbox: Inbox, outline: Outline, unsaved: list[Event]) -> bool:
    """Tell whether the round that a close or a result names is known, and is still waiting for it."""
    here = (inbox.pk, outline.round_key)
    had = {name for (name,) in _types_of_round(*here)}
    had |= {other.type for other in unsaved if (other.source_table_id, other.round_key) == here}
    return bool(had) and had.isdisjoint(SUPERSEDED_BY[str(outline.type)])


@compiled
def _types_of_round(stream_id: int, round_key: str) -> QuerySet[Event, tuple[str]]:
    return Event.objects.filter(source_table=stream_id, round_key=round_key).values_list("type").distinct()

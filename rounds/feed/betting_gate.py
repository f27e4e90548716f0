"""The gate: stops a round's bets as soon as an event is stored, without waiting for a worker.

A bet is taken only while the inbox's `open_position` is the position of the event that opened the bet's
round. It is cleared in the transaction that stores a stopping event, and a position is never used twice,
so no backlog can reopen a round. The gate's decisions are stored on the event, and workers follow them.
"""

from datetime import datetime

from django.db.models import QuerySet

from common.prepared import compiled
from rounds.feed import schema
from rounds.models import Event, Inbox, Place, Shoe

MOST_BARRED = 10


def apply_event(inbox: Inbox, event: Event, parsed: schema.TableEvent, *, unsaved: list[Event]) -> None:
    """Set the event's `place`, `stops`, `opens` and `bridges`, and open or shut the gate."""
    opening = False
    match parsed:
        case schema.RoundEvent():
            event.round_key = parsed.round_key
            opening = isinstance(parsed, schema.RoundOpen)
            if opening:
                _follow_restart(inbox, event, parsed, unsaved)
            event.place = _place_round(inbox, event, parsed.shoe, parsed.round, unsaved)
            # Only the key is compared: with a wrong shoe or number, it may still be this round's card.
            event.stops = event.round_key == inbox.round_key and not (
                opening and event.place == Place.CURRENT
            )
        case schema.ShoeEvent():
            event.place = _place_shoe(inbox, event, parsed.shoe)
            event.stops = event.place == Place.LATER
        case schema.Snapshot(data=data):
            opening = data.shows_betting and data.closes_at is not None
            _pass_snapshot(inbox, event, data, unsaved)
        case schema.StatusChange(data=data) if data.status != "open":
            shut(inbox)

    if event.stops:
        shut(inbox)
    if opening and event.place == Place.LATER:
        _open_unless_barred(inbox, event, event.time(parsed.sent_at))


def shut(inbox: Inbox) -> None:
    inbox.open_position = None


def block_round(inbox: Inbox, round_key: str) -> None:
    """Prevent a round from opening the gate, because one of its stopping events was rejected.

    The source may still resend the round's `round.open`.
    """
    if round_key not in inbox.barred_keys:
        inbox.barred_keys = [*inbox.barred_keys, round_key][-MOST_BARRED:]


def _open_unless_barred(inbox: Inbox, event: Event, at: datetime) -> None:
    if event.round_key in ("", *inbox.barred_keys) or (inbox.barred_until and at < inbox.barred_until):
        return
    event.opens = True
    inbox.open_position, inbox.opened_at = event.position, at


def _follow_restart(inbox: Inbox, event: Event, opening: schema.RoundEvent, unsaved: list[Event]) -> None:
    """Forget the latest shoe and round when the first new round opens after a restart.

    That round then becomes the latest, whatever shoe and number came before.
    """
    is_fresh = inbox.restarted_at and inbox.restarted_at <= event.time(opening.sent_at)
    if is_fresh and not _was_seen(event, unsaved):
        inbox.shoe, inbox.round_number, inbox.round_key = "", 0, ""
        inbox.restarted_at = None


def _pass_snapshot(inbox: Inbox, event: Event, data: schema.SnapshotData, unsaved: list[Event]) -> None:
    shoe = data.shoe or inbox.shoe
    if shoe and data.round and data.round_key:
        event.round_key = data.round_key
        event.place = _place_round(inbox, event, shoe, data.round, unsaved)
    elif shoe:
        event.place = _place_shoe(inbox, event, shoe)

    event.bridges |= data.gap
    labels = [(data.round, inbox.round_number), (data.round_key, inbox.round_key)]
    matches = [theirs == ours for theirs, ours in labels if theirs is not None]
    # After lost events, a snapshot that names no round may be about the next one.
    is_same_round = all(matches) if matches else not event.bridges
    played = max((entry.round for entry in data.history), default=0)
    still_betting = data.shows_betting and is_same_round and played < inbox.round_number
    event.stops = not (event.place == Place.CURRENT and still_betting)
    if shoe == inbox.shoe and played > inbox.round_number:
        inbox.round_number, inbox.round_key = played, ""


def _place_shoe(inbox: Inbox, event: Event, key: str) -> Place:
    if key == inbox.shoe:
        return Place.CURRENT
    shoe, _ = Shoe.objects.get_or_create(source_table_id=inbox.pk, key=key)
    if inbox.shoe and shoe.started_at:
        return Place.EARLIER
    # These events refer to the past, so a shoe that they name first was probably dealt before the feed began.
    if inbox.shoe and event.type in ("round.correct", "round.cancel"):
        shut(inbox)
        return Place.EARLIER
    Shoe.objects.filter(pk=shoe.pk, started_at=None).update(started_at=event.arrived_at)
    inbox.shoe, inbox.round_number, inbox.round_key = key, 0, ""
    return Place.LATER


def _place_round(inbox: Inbox, event: Event, shoe: str, number: int, unsaved: list[Event]) -> Place:
    """Return the place of the event's round. If it is a later round, record it as the latest.

    Only a key that was never seen can become the latest. Otherwise, after one wrong shoe or number, every
    correct round would count as earlier.
    """
    if event.round_key == inbox.round_key:
        return Place.CURRENT if (shoe, number) == (inbox.shoe, inbox.round_number) else Place.EARLIER
    if _was_seen(event, unsaved):
        if is_ahead(inbox, shoe, number):
            shut(inbox)  # it may be the key that is wrong
        return Place.EARLIER
    # A misdealt round can be played again under its old number and a new key.
    if _place_shoe(inbox, event, shoe) == Place.EARLIER or number < inbox.round_number:
        return Place.EARLIER
    inbox.round_number, inbox.round_key = number, event.round_key
    return Place.LATER


def is_ahead(inbox: Inbox, shoe: str, number: int) -> bool:
    """Tell whether a shoe and a round number come after the stream's latest."""
    if shoe == inbox.shoe:
        return number > inbox.round_number
    return not Shoe.objects.filter(source_table_id=inbox.pk, key=shoe, started_at__isnull=False).exists()


def _was_seen(event: Event, unsaved: list[Event]) -> bool:
    stream_id, key = event.source_table_id, event.round_key
    in_batch = any((other.source_table_id, other.round_key) == (stream_id, key) for other in unsaved)
    return in_batch or bool(_an_event_of(stream_id, key))


@compiled
def _an_event_of(stream_id: int, round_key: str) -> QuerySet[Event, tuple[str]]:
    return Event.objects.filter(source_table=stream_id, round_key=round_key).values_list("round_key")[:1]

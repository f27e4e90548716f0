"""Finds or creates the round that a source's labels (shoe, number, key) refer to."""

from django.db.models import QuerySet

from common import prepared
from common.phrases import Text
from rounds import betting, phrases
from rounds.locked_stream import LockedStream
from rounds.models import Event, Place, Round, Shoe
from tables.models import Table

#: More rounds than a shoe has.
SHOE_LOOKBACK = 200


class Mislabelled(Exception):
    """An event whose labels contradict what we know. It must not move money."""

    def __init__(self, code: str, message: Text) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


def find_shoe(locked: LockedStream, key: str) -> Shoe:
    """Return the stream's shoe with this key, or raise Mislabelled.

    The gate creates every shoe that an event names, unless the event's round key was used before.
    """
    current = locked.stream.shoe
    shoe = current if current and current.key == key else locked.source_table.shoes.filter(key=key).first()
    if shoe is None:
        raise Mislabelled("ROUND_KEY_REUSED", phrases.KEY_OF_OTHER_SHOE(shoe=key))
    return shoe


def find_round(locked: LockedStream, game: str, shoe: str, number: int, key: str) -> Round | None:
    latest = locked.stream.round
    if latest and latest.key == key:
        round_ = latest
    else:
        found = _by_key(locked.stream.pk, key) or _keyless(find_shoe(locked, shoe).pk, number)
        if not found:
            return None
        round_ = locked.track_round(found[0])
    if (round_.shoe.key, round_.number) != (shoe, number):
        message = phrases.KEY_OF_OTHER_ROUND(
            key=key, number=round_.number, shoe=round_.shoe, sent_number=number, sent_shoe=shoe
        )
        raise Mislabelled("ROUND_KEY_REUSED", message)
    if round_.game != game:
        message = phrases.ROUND_OF_OTHER_GAME(
            key=key, game=phrases.game(round_.game), sent=phrases.game(game)
        )
        raise Mislabelled("GAME_MISMATCH", message)
    if round_.key is None:
        round_.key = key
        locked.changes.save(round_)
    return round_


@prepared.compiled
def _by_key(stream_id: int, key: str) -> QuerySet[Round]:
    return Round.objects.filter(source_table=stream_id, key=key).select_related("shoe")


@prepared.compiled
def _keyless(shoe_id: int, number: int) -> QuerySet[Round]:
    """Select the rounds that have no key yet, because they are known only from a snapshot's history."""
    return Round.objects.filter(shoe=shoe_id, number=number, key=None).select_related("shoe").order_by("pk")


def numbers_listed(table: Table, shoe: str) -> set[int]:
    """Return the numbers of a shoe's rounds that a table already has, from whichever stream.

    A second feed of one table sends the same rounds, and its snapshot can bring them much later.
    """
    latest = table.rounds.order_by("-pk").values_list("shoe__key", "number")[:SHOE_LOOKBACK]
    return {number for key, number in latest if key == shoe}


def start_round(
    locked: LockedStream, event: Event, game: str, shoe: str, number: int, key: str | None
) -> Round:
    """Create a closed round with the table's current terms.

    It becomes the stream's latest round, unless it has no key or the gate marked the event as earlier.
    """
    is_latest = key is not None and event.place != Place.EARLIER
    dealer = (is_latest and locked.stream.dealer) or {}
    round_ = Round(
        source=locked.source,
        source_table=locked.source_table,
        table=locked.table,
        terms_id=locked.table.terms_id if locked.table else None,
        game=game,
        shoe=find_shoe(locked, shoe),
        number=number,
        key=key,
        dealer_id=dealer.get("id", ""),
        dealer_name=dealer.get("name", ""),
        created_at=event.arrived_at,
        # A round whose open we never saw may have been under way.
        deal_gaps=None if event.opens or event.type == "round.open" else [0],
    )
    betting.set_result_due(round_, since=event.arrived_at)
    prepared.insert(round_)
    locked.track_round(round_)
    if is_latest:
        betting.close(locked, locked.stream.round)
        locked.stream.round = round_
    return round_

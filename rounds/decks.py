"""How many decks a shoe and a table have. Only the source knows, so either can be unknown."""

from common import prepared
from rounds.models import Shoe, Stream


def of_stream(stream_id: int | None) -> int | None:
    """Return the number that a stream gave last, or None if it has given none."""
    found = Stream.objects.filter(pk=stream_id).values_list("decks", "shoe__decks").first()
    return (found[0] or found[1]) if found else None


def inherit(stream: Stream) -> None:
    """Give the current shoe its stream's number of decks, unless it has a number already."""
    if stream.shoe and not stream.shoe.decks:
        declare(stream.shoe, stream.decks)


def declare(shoe: Shoe, decks: int | None) -> None:
    if decks and decks != shoe.decks:
        shoe.decks = decks
        prepared.update(shoe, ["decks"])

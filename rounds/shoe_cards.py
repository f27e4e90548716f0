"""Counts the cards that have left a shoe, and reports a shoe that deals more of one than its decks hold.

The count is made again from the rounds each time, so a corrected card needs no undoing. A round counts only
once it is over: until then a misread card can be sent again, and a face-down one is secret.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec
from django.db.models import OuterRef, QuerySet, Subquery

from common import prepared
from common.phrases import LIST
from rounds import phrases
from rounds.games import GAMES
from rounds.games.cards import DECK
from rounds.locked_stream import LockedStream
from rounds.lookup import find_shoe
from rounds.models import Revision, Round, Shoe
from rounds.revisions import Claim
from rounds.timeline import OVER

#: More than the 416 that sixteen decks can deal. Of a shoe that never ends, only the latest are read.
MOST_ROUNDS = 500


class RoundCards(NamedTuple):
    round_id: int
    number: int
    cards: list[str]


def by_round(shoe: Shoe) -> list[RoundCards]:
    """Return the cards of each round that is over, the latest round first.

    They are those of the result that finance chose, or else of the latest one that can be true, even if it
    waits for finance or was cancelled. A round with no such result has its `card` events.
    """
    found = []
    for round_id, number, name, dealt, decided, in_effect, latest in _rounds_over(shoe.pk):
        game = GAMES[name]
        if outcome := (decided and in_effect) or latest:
            cards = game.cards(msgspec.convert(outcome, game.result_type))
        else:
            cards = {pos: card for pos, card, _face_down in dealt}
        found.append(RoundCards(round_id, number, list(cards.values()) if game.has_shoe else []))
    return found


@prepared.compiled
def _rounds_over(shoe_id: int) -> QuerySet[Round, tuple[Any, ...]]:
    results = Revision.objects.filter(round=OuterRef("pk"), conflict=False, by=None, outcome__isnull=False)
    return (
        Round.objects.filter(shoe=shoe_id, status__in=OVER)
        .annotate(latest=Subquery(results.order_by("-pk").values("outcome")[:1]))
        .order_by("-number")
        .values_list("pk", "number", "game", "dealt", "decided", "outcome", "latest")[:MOST_ROUNDS]
    )


def check(locked: LockedStream, seq: int, claims: Iterable[Claim]) -> None:
    """Count the shoes that an event's claims are about, once those have been reviewed. It moves no money."""
    keys = {each.round.shoe.key for each in claims if each.round.rulebook.has_shoe and not each.shoe_unknown}
    for key in keys:
        recount(locked, find_shoe(locked, key), seq=seq)


def recount(locked: LockedStream, shoe: Shoe, *, seq: int | None = None) -> None:
    """Count a shoe's cards. The source is told of an overdrawn card only if its event `seq` led to it."""
    if not (decks := shoe.decks) or len(shoe.overdrawn or ()) == len(DECK):
        return
    locked.save_rounds()
    rounds = by_round(shoe)
    counts = Counter(card for each in rounds for card in each.cards)
    before = set(shoe.overdrawn or ())
    overdrawn = {card for card, count in counts.items() if count > decks}
    if len(rounds) == MOST_ROUNDS:
        overdrawn |= before  # their rounds may be among those that were not read
    if overdrawn == before:
        return
    shoe.overdrawn = [card for card in DECK if card in overdrawn] or None
    prepared.update(shoe, ["overdrawn"])
    if new := [card for card in shoe.overdrawn or () if card not in before]:
        cards = LIST.join(phrases.CARD_TIMES(card=card, count=counts[card]) for card in new)
        message = phrases.SHOE_OVERDRAWN(shoe=shoe, decks=decks, cards=cards)
        if seq:
            locked.reporter.fault(seq, "SHOE_OVERDRAWN", message)
        else:
            locked.reporter.incident("SHOE_OVERDRAWN", message)

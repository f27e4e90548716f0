"""What staff read of a shoe: its counts, its dealers, its voids and corrections, and its overdrawn cards."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Count, Exists, F, Max, Min, OuterRef, Q, QuerySet

from rounds import shoe_cards, timeline
from rounds.games import GAMES
from rounds.games.base import Game
from rounds.models import Origin, Revision, Round, Shoe, Status
from settlement.models import Correction
from tables.models import Table

#: Of a round: a result from the source's correction, or one entered by hand, has taken effect.
CORRECTED = Exists(
    Correction.objects.filter(round=OuterRef("pk"), revision__origin__in=[Origin.CORRECTION, Origin.BY_HAND])
)


@dataclass
class Counts:
    rounds: int = 0
    voids: int = 0
    corrections: int = 0
    held: int = 0

    def add(self, group: dict[str, Any]) -> None:
        self.rounds += group["rounds"]
        self.voids += group["voids"]
        self.corrections += group["corrected"]
        self.held += group["held"]


@dataclass
class Dealer:
    id: str
    name: str
    #: The numbers of their first and last rounds.
    first: int
    last: int
    counts: Counts = field(default_factory=Counts)


@dataclass
class Summary:
    shoe: Shoe
    is_current: bool
    game: Game[Any] | None
    #: Where its latest rounds were shown. None if its source table was unbound throughout.
    table: Table | None
    counts: Counts = field(default_factory=Counts)
    #: By id, in the order that they began.
    dealers: dict[str, Dealer] = field(default_factory=dict)

    @property
    def dealer_names(self) -> list[str]:
        return [dealer.name for dealer in self.dealers.values() if dealer.name]


class OverdrawnCard(NamedTuple):
    card: str
    #: A round is here once for each time that it had the card.
    rounds: list[shoe_cards.RoundCards]


def of_shoes(shoes: Sequence[Shoe]) -> list[Summary]:
    """Summarise any number of shoes in two queries. Each needs its source table's stream and table loaded."""
    summaries = {shoe.pk: _before_any_round(shoe) for shoe in shoes}
    groups = (
        Round.objects.filter(shoe__in=list(summaries))
        .values("shoe", "table", "game", "dealer_id")
        .annotate(
            rounds=Count("pk"),
            voids=Count("pk", filter=Q(status=Status.CANCELLED)),
            corrected=Count("pk", filter=Q(CORRECTED)),
            held=Count("pk", filter=Q(status=Status.HELD)),
            name=Max("dealer_name"),
            first=Min("number"),
            last=Max("number"),
        )
        .order_by("first", "dealer_id")
    )
    tables = Table.objects.in_bulk({group["table"] for group in groups} - {None})
    for group in groups:
        summary = summaries[group["shoe"]]
        summary.game = GAMES[group["game"]]
        summary.table = tables.get(group["table"], summary.table)
        summary.counts.add(group)
        dealer = summary.dealers.setdefault(
            group["dealer_id"], Dealer(group["dealer_id"], group["name"], group["first"], group["last"])
        )
        dealer.last = max(dealer.last, group["last"])
        dealer.counts.add(group)
    return list(summaries.values())


def _before_any_round(shoe: Shoe) -> Summary:
    source_table = shoe.source_table
    is_current = source_table.stream.shoe_id == shoe.pk
    table = getattr(source_table, "table", None) if is_current else None
    return Summary(shoe, is_current, GAMES.get(source_table.game), table)


def changes(shoe: Shoe) -> QuerySet[Revision]:
    """Return the source's cancels and corrections, and what finance decided. `applied` if it took effect."""
    was_applied = Exists(Correction.objects.filter(round=OuterRef("round"), revision=OuterRef("pk")))
    # A cancel that comes before any outcome takes effect at once, and corrects nothing.
    ended_round = Q(origin=Origin.CANCEL, round__settled_at__isnull=False, round__settled_at=F("created_at"))
    return (
        Revision.objects.filter(round__shoe=shoe, round__status__in=timeline.OVER)
        .filter(Q(origin__in=[Origin.CORRECTION, Origin.CANCEL]) | Q(was_applied))
        .annotate(applied=Q(was_applied) | ended_round)
        .select_related("round")
    )


def overdrawn_cards(shoe: Shoe) -> list[OverdrawnCard]:
    """Return the cards that were dealt too often, and where. Finance may have corrected some since."""
    if not shoe.overdrawn:
        return []
    rounds = shoe_cards.by_round(shoe)[::-1]
    return [
        OverdrawnCard(card, [each for each in rounds for dealt in each.cards if dealt == card])
        for card in shoe.overdrawn
    ]

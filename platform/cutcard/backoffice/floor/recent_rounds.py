from django.db.models import Model, QuerySet

from rounds.models import BlackjackRound, Round
from rounds.table_kinds import TableKind

LAST = 8


def last_rounds(game: str, **of: Model) -> QuerySet[Round] | QuerySet[BlackjackRound]:
    """Return a table's or source table's latest rounds, for `backoffice/floor/recent_rounds.html`."""
    if TableKind.of(game) is TableKind.ONLINE_BETS:
        return (
            Round.objects.filter(**of).select_related("shoe", "source_table__source").order_by("-pk")[:LAST]
        )
    return BlackjackRound.objects.filter(**of).select_related("source_table__source").order_by("-pk")[:LAST]

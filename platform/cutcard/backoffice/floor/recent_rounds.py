from django.db.models import Model, QuerySet

from rounds.games import GAMES
from rounds.models import BlackjackRound, Round

LAST = 8


def last_rounds(game: str, **of: Model) -> QuerySet[Round] | QuerySet[BlackjackRound]:
    """Of a table or a source table, for `backoffice/floor/recent_rounds.html`."""
    if game in GAMES:
        return Round.objects.filter(**of).select_related("shoe").order_by("-pk")[:LAST]
    return BlackjackRound.objects.filter(**of).order_by("-pk")[:LAST]

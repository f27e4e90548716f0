"""The outcomes that a round has been settled on. A revision that never took effect is not among them."""

from datetime import datetime
from typing import NamedTuple

from rounds import public_state
from rounds.models import Revision, Round


class Outcome(NamedTuple):
    at: datetime
    #: Both are empty for a void.
    words: str
    cards: dict[str, str | None]


def of_round(round_: Round) -> list[Outcome]:
    """Return each outcome that players were shown, oldest first, if any correction took effect."""
    corrections = round_.corrections.select_related("revision").order_by("pk")
    applied = [(each.at, each.revision) for each in corrections]
    if applied and round_.settled_at and round_.settled_at < applied[0][0]:
        # No row says which revision came first. If only one arrived at that moment, it is that one.
        arrived = list(round_.revisions.filter(created_at=round_.settled_at))
        if len(arrived) == 1:
            applied.insert(0, (round_.settled_at, arrived[0]))
    return [_outcome(round_, at, revision) for at, revision in applied]


def _outcome(round_: Round, at: datetime, revision: Revision) -> Outcome:
    if revision.cancels:
        return Outcome(at, "", {})
    words = round_.rulebook.describe(round_.read(revision.outcome))
    return Outcome(at, words, public_state.outcome_cards(round_, revision.outcome))

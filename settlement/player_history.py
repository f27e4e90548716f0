"""The rounds that a player has bet on, and what became of their money in each."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.lookups import In

from common.prepared import compiled
from rounds.models import Round
from rounds.models.rounds import IN_PLAY
from settlement import sql
from settlement.models import Bet, Decision, Dispute, PlayerCorrection

Only = Literal["open", "corrected", "contested"]


@dataclass(frozen=True)
class Played:
    """One player's part in one round. The lists are oldest first."""

    round: Round
    bets: list[Bet]
    corrections: list[PlayerCorrection]
    contest: Dispute | None
    #: What closed the contest.
    decision: Decision | None


def first_bets(player_id: int, *, only: Only | None = None, round_id: int | None = None) -> QuerySet[Bet]:
    """Return the player's first bet on each round. It gives the round a place that later bets do not move."""
    theirs = Bet.objects.filter(player=player_id)
    first = theirs.filter(~Exists(theirs.filter(round=OuterRef("round"), pk__lt=OuterRef("pk"))))
    if only is None and round_id is None:
        return first
    if only is not None:
        first = first.filter(round__in=_round_ids(player_id, only))
    if round_id is not None:
        first = first.filter(round=round_id)
    # Asked to sort these few itself, SQLite would walk through all of the player's bets in order.
    return Bet.objects.filter(pk__in=first)


def _round_ids(player_id: int, only: Only) -> QuerySet[Any, Any]:
    if only == "open":
        return Round.objects.filter(IN_PLAY).values("pk")
    rows = PlayerCorrection.objects if only == "corrected" else Dispute.objects
    return rows.filter(player=player_id).values("round")


def _theirs(rows: QuerySet[Any]) -> Callable[..., list[Any]]:
    def on_rounds(player_id: int, *round_ids: int) -> QuerySet[Any]:
        return rows.filter(In(F("round"), round_ids), player=player_id).order_by("pk")

    return compiled(on_rounds, replan=True)


# These are compiled, because a table page reads its round whenever that takes a bet or ends.
_bets = _theirs(Bet.objects.all())
_corrections = _theirs(PlayerCorrection.objects.all())
_contests = _theirs(Dispute.objects.all())
_rounds = compiled(lambda *ids: Round.objects.select_related("shoe", "table").filter(pk__in=ids), replan=True)


def played(player_id: int, round_ids: Sequence[int]) -> list[Played]:
    """Return the player's part in those of these rounds that they bet on, with at most five queries."""
    bets, corrections = defaultdict(list), defaultdict(list)
    # Bets are read first, so that a round is never older than its bets.
    for bet in _bets(player_id, *round_ids) if round_ids else []:
        bets[bet.round_id].append(bet)
    if not (ids := [pk for pk in round_ids if pk in bets]):
        return []
    for correction in _corrections(player_id, *ids):
        corrections[correction.round_id].append(correction)
    rounds = {round_.pk: round_ for round_ in _rounds(*ids)}
    contests = {contest.round_id: contest for contest in _contests(player_id, *ids)}
    decisions = _decisions(list(contests.values())) if contests else {}
    return [Played(rounds[pk], bets[pk], corrections[pk], contests.get(pk), decisions.get(pk)) for pk in ids]


def _decisions(contests: list[Dispute]) -> dict[int | None, Decision]:
    applied = Decision.objects.filter(dispute__in=contests, state=Decision.State.APPLIED)
    return {decision.dispute.round_id: decision for decision in applied.select_related("dispute")}


def net(player_id: int, since: datetime) -> int:
    """Return what the finished bets placed from this time on have won, or lost, with their goodwill."""
    [(total,)] = sql.run_prepared("net_result", player=player_id, since=since)
    return int(total)

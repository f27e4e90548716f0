"""The rounds that a player has bet on, and what became of their money in each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Exists, F, OuterRef, QuerySet, Sum

from rounds.models import Round
from rounds.models.rounds import IN_PLAY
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


def played(player_id: int, round_ids: Sequence[int]) -> list[Played]:
    """Return the player's part in each of these rounds, with at most five queries."""
    theirs = {"player": player_id, "round__in": round_ids}
    bets, corrections = defaultdict(list), defaultdict(list)
    # Bets are read first, so that a round is never older than its bets.
    for bet in Bet.objects.filter(**theirs).order_by("pk"):
        bets[bet.round_id].append(bet)
    for correction in PlayerCorrection.objects.filter(**theirs).order_by("pk"):
        corrections[correction.round_id].append(correction)
    rounds = Round.objects.select_related("shoe", "table").in_bulk(round_ids)
    contests = {contest.round_id: contest for contest in Dispute.objects.filter(**theirs)}
    applied = Decision.objects.filter(dispute__in=contests.values(), state=Decision.State.APPLIED)
    decisions = {decision.dispute.round_id: decision for decision in applied.select_related("dispute")}
    return [
        Played(rounds[pk], bets[pk], corrections[pk], contests.get(pk), decisions.get(pk)) for pk in round_ids
    ]


def net(player_id: int, bets: QuerySet[Bet]) -> int:
    """Return what the finished ones among these bets of a player have won, or lost, with their goodwill."""
    won = bets.exclude(returned=None).aggregate(total=Sum(F("returned") - F("held"), default=0))["total"]
    made_up = PlayerCorrection.objects.filter(Exists(bets.filter(round=OuterRef("round"))), player=player_id)
    return int(won) + int(made_up.exclude(goodwill=0).aggregate(total=Sum("goodwill", default=0))["total"])

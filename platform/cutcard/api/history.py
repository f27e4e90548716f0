"""A player's routes to the rounds that they have bet on, and to the corrections that are news to them."""

from typing import Literal, get_args

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter
from msgspec import Struct
from msgspec.structs import asdict
from rest_framework.request import Request

from common.times import iso_time
from cutcard.api import paging, parsing, requests, responses
from cutcard.api.base_views import PlayerAPIView, json_response
from cutcard.api.openapi.document import PAGED, describe, query
from cutcard.api.responses import Page
from rounds import public_state
from rounds.models import Round
from settlement import player_history
from settlement.models import Bet, Decision, PlayerCorrection
from settlement.public_bets import BetView, bet_view

ONLY = OpenApiParameter(
    "only",
    {"type": ["string", "null"], "enum": [*get_args(player_history.Only), None]},
    description="Only the rounds with open bets, with a correction, or that the player contested.",
)


class LabelledBet(BetView):
    label: str


class CorrectionView(Struct):
    """One change to what a finished round paid the player. The wallet moved by `amount` plus `goodwill`."""

    id: int
    amount: int
    goodwill: int
    at: str


class UnseenCorrection(CorrectionView):
    round: int
    round_number: int
    table: str
    table_name: str


class DecidedContest(responses.ContestView):
    decision: Literal["kept", "changed"] | None
    comment: str | None


class Totals(Struct):
    """The player's money in one round."""

    staked: int
    in_play: int
    returned: int
    goodwill: int
    net: int


class PlayedRound(Struct):
    """The player's part in one round."""

    round: public_state.RoundView
    game: str
    table: str
    table_name: str
    bets: list[LabelledBet]
    corrections: list[CorrectionView]
    contest: DecidedContest | None
    totals: Totals


class Seen(Struct):
    marked: int


class PlayedRounds(PlayerAPIView):
    @describe(
        "list_my_rounds",
        {200: Page[PlayedRound]},
        parameters=[query("round", "Only this round."), ONLY, *PAGED],
        errors=["CURSOR_LOST"],
    )
    def get(self, request: Request) -> HttpResponse:
        """List the rounds that the player has bet on.

        Each has all of the player's bets on it, their corrections, the contest and the totals, even if its
        table is gone. They are in order of the player's first bet on each, newest first.
        """
        player_id = self.session.player_id
        only = parsing.choice(request, "only", player_history.Only)
        round_id = parsing.number(request, "round")
        if round_id is not None and len(request.query_params) == 1:
            page = Page([round_id], None)
        else:
            page = paging.page(
                request,
                player_history.first_bets(player_id, only=only, round_id=round_id),
                lambda bet: bet.round_id,
                by="placed_at",
                cursor_among=Bet.objects.filter(player=player_id),
            )
        played = player_history.played(player_id, page.results)
        return json_response(Page(list(map(played_round, played)), page.next))


class UnseenCorrections(PlayerAPIView):
    @describe("list_my_unseen_corrections", {200: Page[UnseenCorrection]}, parameters=PAGED)
    def get(self, request: Request) -> HttpResponse:
        """List the corrections that the player has not been shown.

        Read it after connecting, and after `bets.settled`. One stays here until it is marked as seen.
        """
        unseen = PlayerCorrection.objects.filter(player=self.session.player_id, seen=False)
        return json_response(paging.page(request, unseen.select_related("round__table"), unseen_correction))


class SeenCorrections(PlayerAPIView):
    @describe("mark_my_corrections_seen", {200: Seen}, body=requests.WhichCorrections)
    def post(self, request: Request) -> HttpResponse:
        """Mark corrections as seen.

        An id that is not among the player's unseen corrections changes nothing.
        """
        ids = parsing.body(request, requests.WhichCorrections).ids
        unseen = PlayerCorrection.objects.filter(player=self.session.player_id, seen=False)
        return json_response(Seen(unseen.filter(pk__in=ids).update(seen=True)))


def played_round(played: player_history.Played) -> PlayedRound:
    round_ = played.round
    spots = round_.rulebook.spots
    table, table_name = _table_of(round_)
    return PlayedRound(
        round=public_state.round_view(round_),
        game=round_.game,
        table=table,
        table_name=table_name,
        bets=[LabelledBet(**asdict(bet_view(bet)), label=spots[bet.spot].label) for bet in played.bets],
        corrections=list(map(correction_view, played.corrections)),
        contest=_contest(played),
        totals=_totals(played),
    )


def correction_view(correction: PlayerCorrection) -> CorrectionView:
    return CorrectionView(correction.pk, correction.amount, correction.goodwill, iso_time(correction.at))


def unseen_correction(correction: PlayerCorrection) -> UnseenCorrection:
    round_ = correction.round
    table, table_name = _table_of(round_)
    return UnseenCorrection(
        **asdict(correction_view(correction)),
        round=round_.pk,
        round_number=round_.number,
        table=table,
        table_name=table_name,
    )


def _table_of(round_: Round) -> tuple[str, str]:
    """Return the code and the name of a round's table, which may have left the lobby."""
    table = round_.table
    assert table, "only a table's rounds take bets"
    shown = public_state.last_shown(table)
    return table.code, shown.name if shown else table.name or table.code


def _contest(played: player_history.Played) -> DecidedContest | None:
    if played.contest is None:
        return None
    view = DecidedContest(**asdict(responses.contest_view(played.contest)), decision=None, comment=None)
    if decision := played.decision:
        view.comment = decision.answer or None
        view.decision = "kept" if decision.choice == Decision.Choice.KEEP else "changed"
    return view


def _totals(played: player_history.Played) -> Totals:
    held = sum(bet.held for bet in played.bets)
    in_play = sum(bet.held for bet in played.bets if bet.returned is None)
    returned = sum(bet.returned or 0 for bet in played.bets)
    goodwill = sum(correction.goodwill for correction in played.corrections)
    return Totals(
        staked=sum(bet.stake for bet in played.bets),
        in_play=in_play,
        returned=returned,
        goodwill=goodwill,
        net=returned + goodwill - (held - in_play),
    )

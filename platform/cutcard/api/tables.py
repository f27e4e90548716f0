"""A player's routes to tables and their rounds."""

from django.http import HttpResponse
from django.utils import timezone
from rest_framework.request import Request

from cutcard.api import paging, parsing, requests, responses
from cutcard.api.base_views import PlayerAPIView, json_response, not_found
from cutcard.api.openapi.document import PAGED, describe
from cutcard.api.openapi.roads import Roads
from cutcard.api.responses import Page
from rounds import public_pays, public_state, video_tokens
from rounds.models import Round
from settlement import table_access
from settlement.disputes.cases import contest
from settlement.players import Session
from tables.models import Table


def _table(session: Session, code: str) -> Table:
    if table := table_access.of_player(session).table(code):
        return table
    raise not_found("table")


def _round(session: Session, round_id: int) -> Round:
    round_ = Round.objects.filter(pk=round_id).select_related("shoe").first()
    if round_ and table_access.player_may_read_round(session, round_):
        return round_
    raise not_found("round")


class Tables(PlayerAPIView):
    @describe("list_tables", {200: Page[public_state.TableView]})
    def get(self, request: Request) -> HttpResponse:
        """List the tables.

        All of the player's tables are on one page, in order of code. Limits are in the player's currency.
        """
        return json_response(Page(table_access.of_player(self.session).lobby(timezone.now()), None))


class OneTable(PlayerAPIView):
    @describe("get_table", {200: public_state.TableView}, errors=["NOT_FOUND"])
    def get(self, request: Request, code: str) -> HttpResponse:
        """Read a table, with its latest round."""
        if table := table_access.of_player(self.session).table_state(code, timezone.now()):
            return json_response(table)
        raise not_found("table")


class TableRoads(PlayerAPIView):
    @describe("get_roads", {200: Roads}, errors=["NOT_FOUND"])
    def get(self, request: Request, code: str) -> HttpResponse:
        """Read the roads of a table's current shoe."""
        return json_response(public_state.roads(_table(self.session, code)))


class TablePays(PlayerAPIView):
    @describe("get_pays", {200: public_pays.PaysView}, errors=["NOT_FOUND"])
    def get(self, request: Request, code: str) -> HttpResponse:
        """Read every way that a bet at a table can end.

        A complete result fits exactly one ending of each spot. What a bet returns is rounded down to a minor
        unit. A bet that is late, void, or left undecided by an incomplete result is refunded instead.
        """
        return json_response(public_pays.pays(_table(self.session, code)))


class TableRounds(PlayerAPIView):
    @describe("list_rounds", {200: Page[public_state.RoundView]}, parameters=PAGED, errors=["NOT_FOUND"])
    def get(self, request: Request, code: str) -> HttpResponse:
        """List a table's rounds."""
        rounds = Round.objects.filter(table=_table(self.session, code)).select_related("shoe")
        return json_response(paging.page(request, rounds, public_state.round_view))


class VideoTokens(PlayerAPIView):
    @describe(
        "issue_video_token", {201: video_tokens.VideoToken}, body=requests.NewVideoToken, errors=["NOT_FOUND"]
    )
    def post(self, request: Request, code: str) -> HttpResponse:
        """Get a token for one of a table's streams.

        The stream's `auth` must be `token`. Send the token to its server as a bearer token with WHEP, and as
        the query parameter `jwt` with HLS. Get a new one for each connection.
        """
        table, url = _table(self.session, code), parsing.body(request, requests.NewVideoToken).url
        if token := video_tokens.issue(table, url, player_id=self.session.player_id, now=timezone.now()):
            return json_response(token, 201)
        raise not_found("stream")


class OneRound(PlayerAPIView):
    @describe("get_round", {200: public_state.RoundView}, errors=["NOT_FOUND"])
    def get(self, request: Request, id: int) -> HttpResponse:
        """Read a round."""
        return json_response(public_state.round_view(_round(self.session, id)))


class RoundDisputes(PlayerAPIView):
    @describe(
        "contest_round",
        {201: responses.ContestView, 200: responses.ContestView},
        body=requests.NewContest,
        errors=["NOT_FOUND", "ROUND_IN_PLAY"],
    )
    def post(self, request: Request, id: int) -> HttpResponse:
        """Contest a round that the player bet on.

        A player contests a round once. A second request returns 200 and the first contest.
        """
        round_ = _round(self.session, id)
        message = parsing.body(request, requests.NewContest).message
        dispute, is_new = contest(self.player(), round_, message=message, now=timezone.now())
        return json_response(responses.contest_view(dispute), 201 if is_new else 200)

"""An operator's routes to its tables, their rounds and its limit sets, for a lobby of its own."""

from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

from cutcard.api import paging, parsing, responses
from cutcard.api.base_views import OperatorAPIView, json_response, not_found
from cutcard.api.openapi.document import PAGED, describe
from cutcard.api.openapi.roads import Roads
from cutcard.api.responses import Page
from rounds import public_state
from rounds.models import Round
from settlement import table_access
from settlement.table_access import Access

CURRENCY = OpenApiParameter(
    "currency", {"type": ["string", "null"]}, description="The currency to give limits and chips in."
)


class Tables(OperatorAPIView):
    @describe("list_operator_tables", {200: Page[public_state.TableView]}, parameters=[CURRENCY])
    def get(self, request: Request) -> HttpResponse:
        """List your tables.

        All are on one page, in order of code. With `currency`, limits and chips are those of a player who has
        your default limit set. Without it, they are the table's own, in hundredths of a base unit.
        """
        code = parsing.text(request, "currency")
        access = Access.of_operator(self.key.operator, parsing.currency(code) if code else None)
        return json_response(Page(access.lobby(timezone.now()), None))


class TableRoads(OperatorAPIView):
    @describe("get_operator_roads", {200: Roads}, errors=["NOT_FOUND"])
    def get(self, request: Request, code: str) -> HttpResponse:
        """Read the roads of one of your tables."""
        if table := Access.of_operator(self.key.operator).table(code):
            return json_response(public_state.roads(table))
        raise not_found("table")


class OneRound(OperatorAPIView):
    @describe("get_operator_round", {200: public_state.RoundView}, errors=["NOT_FOUND"])
    def get(self, request: Request, id: int) -> HttpResponse:
        """Read a round, as a player sees it.

        It must be at one of your tables, or be one that your players bet on.
        """
        round_ = Round.objects.filter(pk=id).select_related("shoe").first()
        if round_ and table_access.operator_may_read_round(self.key.operator, round_):
            return json_response(public_state.round_view(round_))
        raise not_found("round")


class LimitSets(OperatorAPIView):
    @describe("list_limit_sets", {200: Page[responses.LimitSetView]}, parameters=PAGED)
    def get(self, request: Request) -> HttpResponse:
        """List your limit sets.

        The provider makes them. You give one to a player by its name, as `limit_set`.
        """
        return json_response(
            paging.page(request, self.key.operator.limit_sets.all(), responses.limit_set_view)
        )

"""The routes from which an operator keeps its own books."""

from datetime import date

from django.http import HttpResponse
from django.utils import timezone
from msgspec import Struct
from msgspec.structs import asdict
from rest_framework.request import Request

from common.times import iso_time
from cutcard.api import paging, parsing, responses
from cutcard.api.base_views import OperatorAPIView, json_response
from cutcard.api.openapi.document import DAY, LIMIT, PAGED, describe, query
from cutcard.api.responses import Page
from settlement import bet_feed, books
from settlement.models import BetChange, Dispute
from settlement.public_bets import BetView, bet_view


class PlayerBet(BetView):
    """A bet as it was after one change. The last row for an `id` is the bet as it is now."""

    external_id: str
    currency: str
    game: str
    table: str
    round_key: str
    settled_at: str | None


class BetChanges(Struct):
    """A batch of changes to bets.

    Keep `cursor`, and send it as `after` next time. `next` is null when there are no more rows yet.
    """

    results: list[PlayerBet]
    next: str | None
    cursor: int


class ControlTotalView(Struct):
    """What was booked for one currency and game. A correction or a void can make any figure negative."""

    currency: str
    game: str
    bets: int
    staked: int
    returned: int
    revenue: int


class SummaryView(Struct):
    day: date
    time_zone: str
    closed: bool
    results: list[ControlTotalView]


class PlayerContest(responses.ContestView):
    external_id: str


def player_bet(change: BetChange) -> PlayerBet:
    bet, round_ = change.bet, change.bet.round
    assert round_.table, "only a table's rounds take bets"
    assert round_.key, "a round that took bets was opened by its key"
    then = {
        "status": change.status,
        "returned": change.returned,
        "refund_reason": change.refund_reason or None,
    }
    return PlayerBet(
        **asdict(bet_view(bet)) | then,
        external_id=bet.player.external_id,
        currency=bet.currency_id,
        game=round_.game,
        table=round_.table.code,
        round_key=round_.key,
        settled_at=None if change.returned is None else iso_time(change.at),
    )


def player_contest(dispute: Dispute) -> PlayerContest:
    assert dispute.player
    return PlayerContest(**asdict(responses.contest_view(dispute)), external_id=dispute.player.external_id)


class Bets(OperatorAPIView):
    @describe(
        "follow_bets",
        {200: BetChanges},
        parameters=[query("after", "The last `cursor`. It is not a bet's `id`."), LIMIT],
        errors=["CURSOR_LOST"],
    )
    def get(self, request: Request) -> HttpResponse:
        """Follow your players' bets.

        Oldest change first. A bet comes when it is placed, and again whenever it is settled, corrected or
        refunded, even if no money moves. No row is ever skipped or repeated, however many are being written
        meanwhile.
        """
        after = parsing.number(request, "after") or 0
        batch = bet_feed.follow(self.key.operator_id, after=after, limit=paging.limit(request))
        more = paging.link(request, "after", batch.cursor) if batch.has_more else None
        return json_response(BetChanges(list(map(player_bet, batch.entries)), more, batch.cursor))


class Summary(OperatorAPIView):
    @describe("get_summary", {200: SummaryView}, parameters=[DAY])
    def get(self, request: Request) -> HttpResponse:
        """Read a day's control totals.

        A bet is booked when it is settled. A correction, a void or goodwill is booked on its own day, so the
        totals of a closed day never change.
        """
        operator, day = self.key.operator, parsing.day(request, "day")
        period = books.Period.of_days(day, day, operator.zone)
        # Asked first: a day that closed only after its totals were read may have gained a row in between.
        closed = period.is_closed(timezone.now())
        totals = [ControlTotalView(*total) for total in books.control_totals(operator, period)]
        return json_response(SummaryView(day, operator.zone.key, closed, totals))


class Disputes(OperatorAPIView):
    @describe("list_disputes", {200: Page[PlayerContest]}, parameters=PAGED)
    def get(self, request: Request) -> HttpResponse:
        """List your players' contests, with their answers."""
        theirs = Dispute.objects.filter(player__operator=self.key.operator_id).select_related("player")
        return json_response(paging.page(request, theirs, player_contest))

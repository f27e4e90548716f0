"""A player's routes that place and list bets."""

from functools import partial

from django.http import HttpResponse
from django.utils import timezone
from rest_framework.request import Request

from common.errors import Refusal
from cutcard.api import money_fields, paging, parsing, requests
from cutcard.api.base_views import PlayerAPIView, json_response
from cutcard.api.openapi.document import IDEMPOTENCY_KEY, PAGED, describe, query
from cutcard.api.responses import Page
from settlement import bets
from settlement.models import Bet
from settlement.public_bets import BetView, bet_view
from settlement.wallets import betting

#: The key in a request's ASGI scope of the server's `SlipQueue`. Without one, a slip is placed on its own.
SLIP_QUEUE = "cutcard.slip_queue"


class Bets(PlayerAPIView):
    @describe(
        "list_bets",
        {200: Page[BetView]},
        parameters=[query("round", "Only this round's."), *PAGED],
        errors=["CURSOR_LOST"],
    )
    def get(self, request: Request) -> HttpResponse:
        """List the player's bets."""
        theirs = Bet.objects.filter(player=self.session.player_id)
        if (round_id := parsing.number(request, "round")) is not None:
            theirs = theirs.filter(round=round_id)
        return json_response(paging.page(request, theirs, bet_view, by="placed_at"))

    @describe(
        "place_bets",
        {201: bets.Receipt},
        body=requests.Slip,
        parameters=[IDEMPOTENCY_KEY],
        errors=[
            ("INVALID_REQUEST", 404),
            "PLAYER_EXCLUDED",
            "OPERATOR_SUSPENDED",
            "BETTING_CLOSED",
            "REALITY_CHECK_DUE",
            "IDEMPOTENCY_CONFLICT",
            "CURRENCY_MISMATCH",
            "DIRECTION_MISMATCH",
            "UNKNOWN_SPOT",
            "BELOW_MINIMUM",
            "ABOVE_MAXIMUM",
            "TABLE_EXPOSURE",
            "INSUFFICIENT_FUNDS",
            "LIMIT_REACHED",
            "SESSION_EXPIRED",
            "WALLET_UNAVAILABLE",
        ],
    )
    def post(self, request: Request) -> HttpResponse:
        """Place a slip of bets.

        All of its bets are accepted or none, and they cannot be cancelled. Repeating the same key and slip
        returns the first response again, even after betting has closed. A slip is refused if an extra field,
        such as `currency` or `action`, names another currency or asks to take a bet back.
        """
        key = ""
        try:
            key = parsing.idempotency_key(request)
            slip, unknown = parsing.body_and_unknown_fields(request, requests.Slip)
            ignored = money_fields.check(unknown, currency=self.session.currency, direction=money_fields.BET)
        except Refusal as refusal:
            bets.record_refusal(self.session, refusal, round_id=None, wagers=[], key=key, now=timezone.now())
            raise
        parsing.note_ignored(request, ignored)
        wagers = [bets.Wager(wager.spot, wager.stake) for wager in slip.bets]
        asked = bets.SlipRequest(self.session, slip.round, wagers, key, clock=timezone.now)
        if queue := getattr(request, "scope", {}).get(SLIP_QUEUE):
            return self.defer(partial(betting.finish, asked, None, submit=queue.submit), 201)
        step = bets.submit(asked)
        if isinstance(step, bets.Receipt):
            return json_response(step, 201)
        return self.defer(partial(betting.finish, asked, step), 201)

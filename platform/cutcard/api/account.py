"""A player's routes to their own account."""

from datetime import datetime, timedelta

from django.db import transaction
from django.http import HttpResponse
from django.utils import timezone
from msgspec.structs import asdict, replace
from rest_framework.request import Request

from common.errors import Refusal
from common.prepared import compiled
from common.threads import InThread
from cutcard.api import paging, parsing, requests, responses
from cutcard.api.base_views import PlayerAPIView, json_response
from cutcard.api.openapi.document import PAGED, describe
from cutcard.api.responses import Page
from settlement import play_sessions, player_protection, statements
from settlement.models import Dispute, PlayerToken, PlaySession
from settlement.wallets import balances


class Me(PlayerAPIView):
    @describe("get_me", {200: responses.Me})
    def get(self, request: Request) -> HttpResponse:
        """Read the player's balance.

        `in_play` is the money that open bets hold. It has already been subtracted from `balance`. If the
        operator holds the money, its wallet is asked about once a second, and while it is away `balance` is
        the last that it gave.
        """
        player, now = self.player(), timezone.now()
        me = responses.me(player)
        question = balances.question_for(player, self.session.token_id, now)
        if question is None:
            return json_response(me)

        async def with_new_balance(in_thread: InThread) -> responses.Me:
            return replace(me, balance=await balances.ask(player, question, now, in_thread))

        return self.defer(with_new_balance)


class Token(PlayerAPIView):
    @describe("revoke_my_token", {204: None})
    def delete(self, request: Request) -> HttpResponse:
        """Sign out: end the token that this call carries."""
        PlayerToken.end(at=timezone.now(), pk=self.session.token_id)
        return HttpResponse(status=204)


class Transactions(PlayerAPIView):
    @describe("list_my_transactions", {200: Page[responses.Movement]}, parameters=PAGED)
    def get(self, request: Request) -> HttpResponse:
        """List the player's statement."""
        theirs = statements.movements().filter(player=self.session.player_id)
        return json_response(paging.page(request, theirs, responses.movement))


class Disputes(PlayerAPIView):
    @describe("list_my_disputes", {200: Page[responses.ContestView]}, parameters=PAGED)
    def get(self, request: Request) -> HttpResponse:
        """List the player's contests, with their answers."""
        theirs = Dispute.objects.filter(player=self.session.player_id)
        return json_response(paging.page(request, theirs, responses.contest_view))


class Limits(PlayerAPIView):
    @describe("get_my_limits", {200: responses.Protection})
    def get(self, request: Request) -> HttpResponse:
        """Read the player's limits and exclusion."""
        return json_response(responses.protection_of(self.player(), timezone.now()))

    @describe("set_my_limits", {200: responses.Protection}, body=requests.NewLimits)
    def put(self, request: Request) -> HttpResponse:
        """Set limits.

        A stricter limit applies at once. A looser one, or a removal, is `pending` until it is confirmed. It
        can be confirmed after 24 hours.
        """
        limits = parsing.body(request, requests.NewLimits).limits
        player, now = self.player(), timezone.now()
        with transaction.atomic():
            for limit in limits:
                player_protection.set_limit(player, **asdict(limit), now=now)
        return json_response(responses.protection_of(player, now))


class LimitConfirmation(PlayerAPIView):
    @describe(
        "confirm_my_limit",
        {200: responses.Protection},
        body=requests.WhichLimit,
        errors=["COOLING_OFF", "NOTHING_TO_CONFIRM"],
    )
    def post(self, request: Request) -> HttpResponse:
        """Confirm a looser limit."""
        which = parsing.body(request, requests.WhichLimit)
        player, now = self.player(), timezone.now()
        player_protection.confirm_limit(player, kind=which.kind, period=which.period, now=now)
        return json_response(responses.protection_of(player, now))


class Exclusion(PlayerAPIView):
    @describe(
        "exclude_me", {201: responses.Protection}, body=requests.Exclusion, errors=["EXCLUSION_IN_FORCE"]
    )
    def post(self, request: Request) -> HttpResponse:
        """Exclude the player from betting.

        Nobody can shorten an exclusion. Open bets still settle, and money can still be withdrawn.
        """
        days = parsing.body(request, requests.Exclusion).days
        player, now = self.player(), timezone.now()
        player_protection.exclude(player, until=now + timedelta(days=days), now=now)
        return json_response(responses.protection_of(player, now), 201)


_token = compiled(lambda token_id: PlayerToken.objects.filter(pk=token_id))


class SessionAPIView(PlayerAPIView):
    def resume(self, now: datetime) -> PlaySession:
        return play_sessions.resume(self.session.player_id, now)

    def answer(self, session: PlaySession, now: datetime) -> HttpResponse:
        if not (tokens := _token(self.session.token_id)):  # the player has just been erased
            raise Refusal("UNAUTHENTICATED", "This token has ended.", 401)
        return json_response(responses.session_view(session, tokens[0], now))


class Session(SessionAPIView):
    @describe("get_my_session", {200: responses.SessionView})
    def get(self, request: Request) -> HttpResponse:
        """Read the player's session.

        All of their tokens share it. It is over after 30 minutes with no bet, no new token and no read, and
        the next of those then starts another.
        """
        now = timezone.now()
        return self.answer(self.resume(now), now)


class RealityCheck(SessionAPIView):
    @describe("acknowledge_reality_check", {200: responses.SessionView})
    def post(self, request: Request) -> HttpResponse:
        """Acknowledge a reality check.

        Call it once the player has seen their time and result, and has chosen to go on. Before `due_at` it
        changes nothing.
        """
        now = timezone.now()
        session = self.resume(now)
        play_sessions.acknowledge(session, now)
        return self.answer(session, now)

    @describe(
        "set_my_reality_check",
        {200: responses.SessionView},
        body=requests.OwnRealityCheck,
        errors=["REALITY_CHECK_DUE"],
    )
    def put(self, request: Request) -> HttpResponse:
        """Set the player's own interval between reality checks.

        The shorter of theirs and the operator's applies. A check that is due must be acknowledged before a
        change that would put it off.
        """
        minutes, now = parsing.body(request, requests.OwnRealityCheck).minutes, timezone.now()
        session = self.resume(now)
        play_sessions.set_own_minutes(session, minutes, now)
        return self.answer(session, now)

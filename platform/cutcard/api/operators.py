"""An operator's routes, for its own server to call."""

from datetime import timedelta

from django.db import transaction
from django.http import HttpResponse
from django.utils import timezone
from msgspec import UNSET
from msgspec.structs import asdict
from rest_framework.request import Request

from common.errors import Refusal
from common.times import iso_time
from cutcard.api import launch_urls, money_fields, paging, parsing, requests, responses
from cutcard.api.base_views import WITH_BALANCE, OperatorAPIView, json_response, not_found
from cutcard.api.openapi.document import IDEMPOTENCY_KEY, LIMIT, PAGED, describe, query
from cutcard.api.responses import Page, PlayerView
from settlement import erasure, launches, ledger, operators, player_protection, players, statements
from settlement.models import OperatorKey, PlayerToken
from tables import phrases
from tables.staff_log import Act


def _overlap(seconds: int | None) -> timedelta | None:
    return None if seconds is None else timedelta(seconds=seconds)


def _act(key: OperatorKey) -> Act:
    return Act(by=None, now=timezone.now(), reason=phrases.BY_THE_OPERATOR(key=key))


class Players(OperatorAPIView):
    @describe("list_players", {200: Page[responses.ListedPlayer]}, parameters=PAGED)
    def get(self, request: Request) -> HttpResponse:
        """List your players, with their balances and exclusions.

        Erased players are left out. For a player's own limits, read that player.
        """
        theirs = self.key.operator.players.filter(erased_at=None)
        rows, now = theirs.select_related(*WITH_BALANCE, "limit_set"), timezone.now()
        return json_response(paging.page(request, rows, lambda player: responses.listed_player(player, now)))

    @describe(
        "add_player",
        {201: PlayerView, 200: PlayerView},
        body=requests.NewPlayer,
        errors=["CURRENCY_MISMATCH"],
    )
    def post(self, request: Request) -> HttpResponse:
        """Add a player.

        If the player already exists, the status is 200, so this can be called at every launch.
        """
        new = parsing.body(request, requests.NewPlayer)
        currency, now = parsing.currency(new.currency), timezone.now()
        with transaction.atomic():
            player, is_new = players.register(
                self.key.operator, external_id=new.external_id, currency=currency, now=now
            )
            if new.limit_set is not UNSET:
                players.give_limit_set(player, new.limit_set)
        return json_response(responses.player_view(player, now), 201 if is_new else 200)


class OnePlayer(OperatorAPIView):
    @describe("get_player", {200: PlayerView}, errors=["NOT_FOUND"])
    def get(self, request: Request, external_id: str) -> HttpResponse:
        """Read a player's balance and limits."""
        return json_response(responses.player_view(self.player(external_id), timezone.now()))

    @describe(
        "change_player",
        {200: PlayerView},
        body=requests.PlayerChange,
        errors=["NOT_FOUND", "EXCLUSION_IN_FORCE"],
    )
    def patch(self, request: Request, external_id: str) -> HttpResponse:
        """Block, exclude or limit a player.

        You can lift your own block, but not the provider's, nor an exclusion. Limits follow the same rules as
        a player's own.
        """
        player = self.player(external_id)
        change, now = parsing.body(request, requests.PlayerChange), timezone.now()
        with transaction.atomic():
            if change.blocked is not UNSET:
                player_protection.set_blocked(player, change.blocked)
            if change.excluded_until is not UNSET:
                player_protection.exclude(player, until=change.excluded_until, now=now)
            for limit in change.limits:
                player_protection.set_limit(player, **asdict(limit), now=now)
            if change.limit_set is not UNSET:
                players.give_limit_set(player, change.limit_set)
        return json_response(responses.player_view(player, now))

    @describe(
        "erase_player",
        {204: None},
        errors=[
            "NOT_FOUND",
            "BETS_OPEN",
            "BALANCE_NOT_ZERO",
            "WALLET_CALLS_OPEN",
            "ADJUSTMENT_PENDING",
            "EXCLUSION_IN_FORCE",
            "BLOCKED_BY_PROVIDER",
        ],
    )
    def delete(self, request: Request, external_id: str) -> HttpResponse:
        """Erase who a player was.

        Your id for them, their tokens and the text of their contests are gone for good. Their bets and
        movements stay, under `erased/` and a number.
        """
        erasure.erase(self.player(external_id), act=_act(self.key))
        return HttpResponse(status=204)


class LimitConfirmation(OperatorAPIView):
    @describe(
        "confirm_player_limit",
        {200: PlayerView},
        body=requests.WhichLimit,
        errors=["NOT_FOUND", "COOLING_OFF", "NOTHING_TO_CONFIRM"],
    )
    def post(self, request: Request, external_id: str) -> HttpResponse:
        """Confirm a player's looser limit."""
        player = self.player(external_id)
        which, now = parsing.body(request, requests.WhichLimit), timezone.now()
        player_protection.confirm_limit(player, kind=which.kind, period=which.period, now=now)
        return json_response(responses.player_view(player, now))


class Transfers(OperatorAPIView):
    @describe(
        "transfer",
        {201: responses.TransferView},
        body=requests.NewTransfer,
        parameters=[IDEMPOTENCY_KEY],
        errors=[
            "NOT_FOUND",
            "IDEMPOTENCY_CONFLICT",
            "CURRENCY_MISMATCH",
            "DIRECTION_MISMATCH",
            "INSUFFICIENT_FUNDS",
            "ABOVE_MAXIMUM",
            "OPERATOR_SUSPENDED",
            "CREDIT_LIMIT",
            "WALLET_IS_SEAMLESS",
        ],
    )
    def post(self, request: Request, external_id: str) -> HttpResponse:
        """Deposit or withdraw.

        Repeating the same key and amount returns the first response again, with the balance as it was then.
        A transfer is refused if an extra field, such as `currency` or `type`, names another currency than the
        player's, or the other direction than the amount's sign.
        """
        player, key = self.player(external_id), parsing.idempotency_key(request)
        new, unknown = parsing.body_and_unknown_fields(request, requests.NewTransfer)
        direction = money_fields.WITHDRAWAL if new.amount < 0 else money_fields.DEPOSIT
        ignored = money_fields.check(unknown, currency=player.currency_id, direction=direction)
        parsing.note_ignored(request, ignored)
        made = ledger.transfer(player, amount=new.amount, key=key, now=timezone.now())
        return json_response(responses.TransferView(made.pk, made.balance_after), 201)


class Tokens(OperatorAPIView):
    @describe(
        "issue_token",
        {201: responses.Token},
        body=requests.NewToken,
        errors=["NOT_FOUND", "OPERATOR_SUSPENDED"],
    )
    def post(self, request: Request, external_id: str) -> HttpResponse:
        """Issue a player token, or rotate the player's tokens."""
        player = self.player(external_id)
        new = parsing.body(request, requests.NewToken)
        life, overlap = timedelta(seconds=new.life_seconds), _overlap(new.overlap_seconds)
        token, expires_at = players.issue_token(
            player, now=timezone.now(), life=life, overlap=overlap, session=new.session or ""
        )
        return json_response(responses.Token(token, iso_time(expires_at)), 201)

    @describe("revoke_tokens", {204: None}, errors=["NOT_FOUND"])
    def delete(self, request: Request, external_id: str) -> HttpResponse:
        """End all of a player's tokens, which also closes their sockets."""
        PlayerToken.end(at=timezone.now(), player=self.player(external_id))
        return HttpResponse(status=204)


class Launch(OperatorAPIView):
    @describe(
        "launch",
        {201: responses.Launch},
        body=requests.NewLaunch,
        errors=["NOT_FOUND", "CURRENCY_MISMATCH", "OPERATOR_SUSPENDED"],
    )
    def post(self, request: Request) -> HttpResponse:
        """Get the URL of the table page for a player.

        It adds the player if they are new. Open the URL in a tab, or in a frame on one of your origins.
        """
        new = parsing.body(request, requests.NewLaunch)
        token, expires_at = launches.launch(
            self.key.operator,
            external_id=new.external_id,
            currency=parsing.currency(new.currency),
            now=timezone.now(),
            table=new.table,
            session=new.session or "",
            return_url=new.return_url or "",
            cashier_url=new.cashier_url or "",
            reality_check_minutes=new.reality_check_minutes,
        )
        origin = launch_urls.public_origin(request)
        url = launch_urls.page_url(
            origin, self.key.operator_id, token=token, table=new.table, language=new.language
        )
        return json_response(responses.Launch(token, iso_time(expires_at), url), 201)


class Transactions(OperatorAPIView):
    @describe(
        "list_transactions",
        {200: responses.Movements},
        parameters=[query("after", "The last `cursor`, or the id of the last row that you have."), LIMIT],
        errors=["CURSOR_LOST"],
    )
    def get(self, request: Request) -> HttpResponse:
        """Follow every movement of your players' wallets.

        Oldest first. No row is ever skipped or repeated, however many are being written meanwhile.
        """
        after = parsing.number(request, "after") or 0
        batch = statements.follow(self.key.operator_id, after=after, limit=paging.limit(request))
        more = paging.link(request, "after", batch.cursor) if batch.has_more else None
        keys = statements.transfer_keys(batch.entries)
        rows = [responses.player_movement(entry, keys.get(entry.transfer_id)) for entry in batch.entries]
        return json_response(responses.Movements(rows, more, batch.cursor))


class Keys(OperatorAPIView):
    @describe("list_keys", {200: Page[responses.KeyView]}, parameters=PAGED)
    def get(self, request: Request) -> HttpResponse:
        """List your keys that have not ended."""
        keys = OperatorKey.live(timezone.now()).filter(operator=self.key.operator_id)
        return json_response(paging.page(request, keys, responses.key_view))

    @describe("issue_key", {201: responses.IssuedKey}, body=requests.NewKey)
    def post(self, request: Request) -> HttpResponse:
        """Issue another key, or rotate your keys.

        The key is shown only once.
        """
        overlap = _overlap(parsing.body(request, requests.NewKey).overlap_seconds)
        key = operators.issue_key(self.key.operator, overlap=overlap, act=_act(self.key))
        return json_response(responses.IssuedKey(key), 201)


class OneKey(OperatorAPIView):
    @describe("revoke_key", {204: None}, errors=["NOT_FOUND", "KEY_IN_USE"])
    def delete(self, request: Request, id: int) -> HttpResponse:
        """End one of your other keys."""
        key = OperatorKey.live(timezone.now()).filter(operator=self.key.operator_id, pk=id).first()
        if key is None:
            raise not_found("key")
        if key == self.key:
            raise Refusal("KEY_IN_USE", "Revoke this key with another, so that you are not left with none.")
        operators.revoke_key(key, act=_act(self.key))
        return HttpResponse(status=204)

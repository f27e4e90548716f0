"""The base classes of the API's views: authentication, JSON responses and error responses."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any, cast

import msgspec
from django.http import HttpResponse
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from common import errors
from common.errors import Refusal
from common.threads import InThread
from cutcard.api.authentication import OperatorAuthentication, PlayerAuthentication
from cutcard.api.parsing import IGNORED_FIELDS
from settlement import players
from settlement.models import OperatorKey, Player

#: What showing a player's balance reads.
WITH_BALANCE = ("currency", "wallet", "operator", "reported_balance")


class JSONOnlyNegotiation(DefaultContentNegotiation):
    """Always chooses JSON, whatever the `Accept` header says."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


class DeferredResponse(HttpResponse):
    """Stands in for a response that must wait for a wallet. The server awaits `finish`, on its event loop."""

    def __init__(self, respond: Callable[[InThread], Awaitable[HttpResponse]]) -> None:
        super().__init__(status=102)  # "Processing". Django would log an error status, for every bet.
        self.respond = respond

    async def finish(self, in_thread: InThread) -> HttpResponse:
        """Return the real response, with the headers that middleware gave this one."""
        response = await self.respond(in_thread)
        for name, value in self.items():
            response.setdefault(name, value)
        return response


class BaseAPIView(APIView):
    content_negotiation_class = JSONOnlyNegotiation
    permission_classes = ()
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, MethodNotAllowed):
            exc = Refusal("METHOD_NOT_ALLOWED", f"Use {' or '.join(self.allowed_methods)}.", 405)
        if isinstance(exc, Refusal):
            return errors.problem_response(exc)
        raise exc

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        return self._with_ignored(super().finalize_response(request, response, *args, **kwargs))

    def defer(self, work: Callable[[InThread], Awaitable[object]], status: int = 200) -> DeferredResponse:
        """Give up this thread, and answer with what `work` returns or refuses."""

        async def respond(in_thread: InThread) -> HttpResponse:
            try:
                return self._with_ignored(json_response(await work(in_thread), status))
            except Refusal as refusal:
                return errors.problem_response(refusal)

        return DeferredResponse(respond)

    def _with_ignored(self, response: HttpResponse) -> HttpResponse:
        if 200 <= response.status_code < 300 and (ignored := self.request.META.get(IGNORED_FIELDS)):
            response.content = msgspec.json.encode(
                msgspec.json.decode(response.content) | {"ignored": ignored}
            )
        return response


class PlayerAPIView(BaseAPIView):
    authentication_classes = (PlayerAuthentication,)

    @property
    def session(self) -> players.Session:
        return cast(players.Session, self.request.auth)

    def player(self) -> Player:
        return Player.objects.select_related(*WITH_BALANCE).get(pk=self.session.player_id)


class OperatorAPIView(BaseAPIView):
    authentication_classes = (OperatorAuthentication,)

    @property
    def key(self) -> OperatorKey:
        return cast(OperatorKey, self.request.auth)

    def player(self, external_id: str) -> Player:
        theirs = Player.objects.filter(operator=self.key.operator_id).select_related(*WITH_BALANCE)
        # PostgreSQL does not accept a NUL character in a query.
        if "\0" not in external_id and (player := theirs.filter(external_id=external_id).first()):
            return player
        raise not_found("player")


def not_found(what: str) -> Refusal:
    return Refusal("NOT_FOUND", f"There is no such {what}.", 404)


def json_response(view: object, status: int = 200) -> HttpResponse:
    body = msgspec.json.encode(view)
    return HttpResponse(body, "application/json", status, headers={"Cache-Control": "no-store"})

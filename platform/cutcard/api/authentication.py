"""Find the player or the operator from a request's bearer token, and apply their rate limit."""

from collections.abc import Callable
from datetime import datetime
from typing import ClassVar

from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from common import throttling
from common.errors import Refusal
from settlement import players
from tables.sources import bearer_token

#: The key in a request's ASGI scope of what the server has already found for some tokens.
FOUND = "cutcard.found"


class BearerAuthentication(BaseAuthentication):
    """Authenticates by bearer token. A bad token is refused at once, because no route has another method."""

    caller: ClassVar[throttling.Caller]
    wanted: ClassVar[str]
    find: ClassVar[Callable[[str, datetime], object]]

    def authenticate(self, request: Request) -> tuple[None, object]:
        token = bearer_token(request.META.get("HTTP_AUTHORIZATION", ""))
        known = getattr(request, "scope", {}).get(FOUND, {})
        found = known[token] if token in known else type(self).find(token, timezone.now())
        if found is None:
            detail = f"Send {self.wanted} that has not ended, as `Authorization: Bearer <token>`."
            raise Refusal("UNAUTHENTICATED", detail, 401)
        throttling.note_valid(token)
        throttling.count_request(self.caller, token)
        return None, found


class PlayerAuthentication(BearerAuthentication):
    caller = "player"
    wanted = "a player token"
    find = players.authenticate


class OperatorAuthentication(BearerAuthentication):
    caller = "operator"
    wanted = "an operator key"
    find = players.authenticate_operator

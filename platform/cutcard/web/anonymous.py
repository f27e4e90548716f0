"""Limits the requests that have no valid token, by their address.

Many players can share an address, so a valid token does not count against it. But only the database can
say that a new token is valid. An address that is over its limit has its new tokens looked up one at a time.
"""

from collections.abc import Awaitable, Callable
from http import HTTPStatus

from django.http import HttpResponse

from common import throttling
from cutcard.web.scopes import Scope, address_of, token_of
from cutcard.web.turns import Turns


class AnonymousLimit:
    def __init__(self) -> None:
        self.turns = Turns(at_once=1)

    async def apply(self, scope: Scope, answer: Callable[[], Awaitable[HttpResponse]]) -> HttpResponse:
        """Return the request's answer, or raise a 429."""
        token, address = token_of(scope), address_of(scope)
        if scope["method"] == "OPTIONS":  # a browser's preflight never has a token, and costs no query
            return await answer()
        if not token:
            throttling.count_anonymous(address)
            return await answer()
        if throttling.was_valid(token) or not throttling.is_over_limit(address):
            response = await answer()
        else:
            async with self.turns.take(throttling.network_of(address)):
                response = await answer()
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            throttling.forget(token)
        if not throttling.was_valid(token) and response.status_code < HTTPStatus.INTERNAL_SERVER_ERROR:
            throttling.count_anonymous(address)
        return response

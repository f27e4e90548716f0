"""ASGI's types, and what the server reads from a request before Django does."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from tables.sources import bearer_token

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]


def token_of(scope: Scope) -> str:
    return bearer_token(dict(scope["headers"]).get(b"authorization", b"").decode("latin-1"))


def address_of(scope: Scope) -> str:
    """Return the client's address. Uvicorn has taken it from X-Forwarded-For, if the proxy is trusted."""
    return str(scope["client"][0]) if scope.get("client") else ""

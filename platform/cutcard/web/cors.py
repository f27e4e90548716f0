"""Lets browsers read the API's answers: from operators' own origins too, and when no view was reached."""

import asyncio
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import cast

from channels.db import database_sync_to_async
from corsheaders.middleware import CorsMiddleware
from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse

from settlement.models import Operator

#: How long each process caches the list of origins, which every bet from a browser needs.
CACHE_S = 10

_last_read: frozenset[str] = frozenset()


class UnservedRequest(HttpRequest):
    """A request that is answered on the event loop, where the database must not be asked."""


def add_headers(
    response: HttpResponse, *, method: str, path: str, headers: Iterable[tuple[bytes, bytes]]
) -> HttpResponse:
    """Pass a response that was made outside the middleware through the CORS middleware.

    A preflight gets its usual answer instead, so that the browser sends the request and can read the error.
    """
    request = UnservedRequest()
    request.method, request.path_info = method, path
    for name, value in headers:
        request.META[f"HTTP_{name.decode('latin-1').upper().replace('-', '_')}"] = value.decode("latin-1")
    return cast(HttpResponse, CorsMiddleware(lambda request: response)(request))


def is_operator_origin(request: HttpRequest, **_: object) -> bool:
    """Tell whether this is an API request from an operator's origin.

    It receives django-cors-headers' `check_request_enabled` signal, which is sent for pages too.
    """
    if not re.match(settings.CORS_URLS_REGEX, request.path_info):
        return False
    origins = _last_read if isinstance(request, UnservedRequest) else _current_origins()
    return request.headers.get("Origin") in origins


async def keep_origins_read() -> None:
    """Read the operators' origins regularly, so that they are known before an error or an outage comes."""
    while not settings.CORS_ALLOW_ALL_ORIGINS:
        await database_sync_to_async(_current_origins)()
        await asyncio.sleep(CACHE_S)


def _current_origins() -> frozenset[str]:
    return operator_origins(time.monotonic() // CACHE_S)


@lru_cache(maxsize=1)
def operator_origins(period: float) -> frozenset[str]:
    """Return every operator's origins. If the database fails, return those that it gave last."""
    global _last_read
    with suppress(Error):
        lists = Operator.objects.values_list("origins", flat=True)
        _last_read = frozenset(origin for each in lists for origin in each)
    return _last_read

"""Passes HTTP requests from the event loop to fixed pools of threads.

Django's own ASGI handler starts a thread for each request and switches to it for each middleware. Here a
request switches once, and only after its whole body has arrived, so a slow client never occupies a thread.
Nor does a slow wallet: a view that must wait for one hands the rest of its work back to the event loop.

Each pool has a queue of its own. A request that finds it full is answered BUSY at once, without a thread.
"""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from typing import Any, TypeVar

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core import signals
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler
from django.db import OperationalError
from django.http import HttpResponse
from django.utils.module_loading import import_string

from common import counters, errors
from common.errors import Refusal
from common.outages import log_outage
from common.threads import with_connection
from cutcard.api.base_views import DeferredResponse
from cutcard.web import cors, error_views
from cutcard.web.anonymous import AnonymousLimit
from cutcard.web.database_probe import wait_unless_database_down
from cutcard.web.scopes import Receive, Scope, Send, token_of
from cutcard.web.turns import Turns

logger = logging.getLogger(__name__)

T = TypeVar("T")

UPLOAD_S = 30


class RequestPool:
    """Reads a whole request, within limits of size and time, and then serves it."""

    #: The requests that have a thread or wait for one.
    in_hand = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        headers = dict(scope["headers"])
        body = bytearray()
        size = int(headers.get(b"content-length", 0))
        more = True
        try:
            async with asyncio.timeout(UPLOAD_S):
                while more and size <= limit:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        return
                    body += message.get("body", b"")
                    size = len(body)
                    more = message.get("more_body", False)
        except TimeoutError:
            late = errors.problem(408, "TIMEOUT", f"A body has {UPLOAD_S} s to arrive.")
            await respond(send, with_cors(scope, late))
            return
        if size > limit:
            await self.on_too_large(scope)
            large = errors.problem(413, "TOO_LARGE", "A body may be at most 1 MiB.")
            await respond(send, with_cors(scope, large))
            return
        if size and b"content-length" not in headers:  # Django would read a chunked body as empty
            scope = {**scope, "headers": [*scope["headers"], (b"content-length", b"%d" % size)]}
        if self.is_full():
            counters.count("shed")
            busy = error_views.busy(scope["path"], headers.get(b"accept", b"").decode("latin-1"))
            await respond(send, with_cors(scope, busy))
            return
        await self.serve(scope, bytes(body), send)

    def is_full(self) -> bool:
        return bool(self.in_hand >= settings.REQUEST_QUEUE)

    @contextmanager
    def counted(self) -> Iterator[None]:
        self.in_hand += 1
        try:
            yield
        finally:
            self.in_hand -= 1

    async def on_too_large(self, scope: Scope) -> None:
        """Act on a request that is about to be refused unread."""

    async def serve(self, scope: Scope, body: bytes, send: Send) -> None:
        raise NotImplementedError


class PagePool(RequestPool):
    """Serves the admin and static files, with all the middleware. Responses may stream."""

    def __init__(self, threads: int) -> None:
        self.application: Any = WSGIMiddleware(WSGIHandler(), workers=threads)  # type: ignore[arg-type]

    async def serve(self, scope: Scope, body: bytes, send: Send) -> None:
        async def receive() -> dict[str, Any]:
            return {"type": "http.request", "body": body}

        with self.counted():
            await self.application(scope, receive, send)


class ApiPool(RequestPool):
    """Serves the API and the feed, with little middleware. Returns 503 quickly if the database is down."""

    def __init__(self, threads: int) -> None:
        self.handler = ApiHandler()
        self.threads = ThreadPoolExecutor(threads, thread_name_prefix="api")
        self.anonymous = AnonymousLimit()
        # Writes may wait for locks, so they leave some threads to reads. Those with one token to one route
        # may all wait for the same lock, so they leave most.
        self.writes = Turns(at_once=max(threads - 2, 1))
        self.like_writes = Turns(at_once=max(threads // 4, 1))

    async def serve(self, scope: Scope, body: bytes, send: Send) -> None:
        try:
            response = await self.admit(scope, body)
            if isinstance(response, DeferredResponse):
                response = await response.finish(self.in_thread)
        except Refusal as refusal:
            response = with_cors(scope, errors.problem_response(refusal))
        except OperationalError as error:
            log_outage(logger, error)
            response = with_cors(scope, error_views.api_outage(error))
        except Exception:
            logger.exception("A request failed outside its view.")
            response = with_cors(scope, error_views.internal_error())
        await respond(send, response)

    async def admit(self, scope: Scope, body: bytes) -> HttpResponse:
        return await self.anonymous.apply(scope, partial(self.handle, scope, body))

    async def handle(self, scope: Scope, body: bytes) -> HttpResponse:
        if scope["method"] in ("GET", "HEAD", "OPTIONS"):
            return await self.call_view(scope, body)
        async with self.like_writes.take((token_of(scope), scope["path"])), self.writes.take(None):
            return await self.call_view(scope, body)

    async def call_view(self, scope: Scope, body: bytes) -> HttpResponse:
        with self.counted():
            response: HttpResponse = await self.run(partial(self.handler.handle, scope, body))
        return response

    async def in_thread(self, work: Callable[[], T], /) -> T:
        return await self.run(partial(with_connection, work))

    async def run(self, work: Callable[[], T]) -> T:
        future = asyncio.get_running_loop().run_in_executor(self.threads, work)
        if not await wait_unless_database_down(future):
            raise OperationalError("it has stopped answering")
        return future.result()


class ProbePool(ApiPool):
    """Serves /readyz and /metrics, which a load balancer may call often and with no token."""

    async def admit(self, scope: Scope, body: bytes) -> HttpResponse:
        return await self.call_view(scope, body)


class ApiHandler(BaseHandler):
    def __init__(self) -> None:
        """Build the chain from API_MIDDLEWARE. Django's `load_middleware` can read only MIDDLEWARE."""
        self._view_middleware: list[Any] = []
        self._template_response_middleware: list[Any] = []
        self._exception_middleware: list[Any] = []
        chain = convert_exception_to_response(self._get_response)  # type: ignore[attr-defined]
        for path in reversed(settings.API_MIDDLEWARE):
            middleware = import_string(path)(chain)
            if hasattr(middleware, "process_exception"):
                self._exception_middleware.append(middleware.process_exception)
            chain = convert_exception_to_response(middleware)
        self._middleware_chain = chain

    def handle(self, scope: Scope, body: bytes) -> Any:
        try:
            request = ASGIRequest(scope, BytesIO(body))
        except (ValueError, LookupError):  # the second is an unknown charset, in early releases of Django 5.2
            unreadable = errors.problem(400, "INVALID_REQUEST", "The URL or the headers could not be read.")
            return with_cors(scope, unreadable)
        signals.request_started.send(sender=type(self), scope=scope)
        response = self.get_response(request)
        response.close()  # on this thread, whose connection then goes back to the pool
        return response


def with_cors(scope: Scope, response: HttpResponse) -> HttpResponse:
    return cors.add_headers(response, method=scope["method"], path=scope["path"], headers=scope["headers"])


async def respond(send: Send, response: HttpResponse) -> None:
    body = response.content
    if response.status_code not in (204, 304):
        response["Content-Length"] = len(body)
    response["X-Content-Type-Options"] = "nosniff"
    headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": body})

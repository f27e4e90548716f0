"""RFC 9457 error responses for failures that no view handles."""

import sys

from django.contrib.sessions.exceptions import SessionInterrupted
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults
from django.views.decorators.csrf import csrf_exempt

from common import errors
from common.errors import problem
from common.outages import LockTimedOut, TimedOut
from common.replica import ReplicaUnavailable

API_PREFIXES = ("/api/", "/ingest/")


def unavailable(detail: str = "The database is not answering. Send the same request again.") -> HttpResponse:
    return problem(503, "UNAVAILABLE", detail)


def api_outage(error: OperationalError) -> HttpResponse:
    return errors.problem_response(errors.busy()) if isinstance(error, LockTimedOut) else unavailable()


def outage(request: HttpRequest, error: OperationalError) -> HttpResponse:
    """Answer 503, with a page if a person asked for one."""
    wants_page = _wants_page(request.path, request.headers.get("Accept", ""))
    if isinstance(error, ReplicaUnavailable):
        return _page(replica=True) if wants_page else unavailable("The replica is down or behind.")
    if not wants_page:
        return api_outage(error)
    return _page(timed_out=isinstance(error, TimedOut), busy=isinstance(error, LockTimedOut))


def busy(path: str, accept: str) -> HttpResponse:
    return _page(busy=True) if _wants_page(path, accept) else errors.problem_response(errors.busy())


def _wants_page(path: str, accept: str) -> bool:
    return "text/html" in accept and not path.startswith(API_PREFIXES)


def _page(**why: bool) -> HttpResponse:
    """Render the page without the request, whose user and session are in the database."""
    return HttpResponse(render_to_string("503.html", why), status=503, headers={"Retry-After": "1"})


def internal_error() -> HttpResponse:
    return problem(500, "INTERNAL_ERROR", "The server failed, and has logged why.")


@csrf_exempt
def not_found(request: HttpRequest) -> HttpResponse:
    return problem(404, "NOT_FOUND", "There is no such route. Routes have no trailing slash.")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith(API_PREFIXES):
        return problem(400, "INVALID_REQUEST", "The request could not be read.")
    if isinstance(exception, SessionInterrupted):  # Django takes any failure to save one for a logout
        cause = exception.__context__ and exception.__context__.__context__
        if isinstance(cause, OperationalError):
            return outage(request, cause)
    return defaults.bad_request(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(error := sys.exception(), OperationalError):  # in a middleware; a view's has been answered
        return outage(request, error)
    if request.path.startswith(API_PREFIXES):
        return internal_error()
    return defaults.server_error(request)

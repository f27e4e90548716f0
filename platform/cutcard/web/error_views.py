"""RFC 9457 error responses for failures that no view handles."""

from django.http import HttpRequest, HttpResponse
from django.views import defaults
from django.views.decorators.csrf import csrf_exempt

from common.errors import problem

API_PREFIXES = ("/api/", "/ingest/")


def unavailable(detail: str = "The database is not answering. Send the same request again.") -> HttpResponse:
    answer = problem(503, "UNAVAILABLE", detail)
    answer["Retry-After"] = "1"
    return answer


@csrf_exempt
def not_found(request: HttpRequest) -> HttpResponse:
    return problem(404, "NOT_FOUND", "There is no such route. Routes have no trailing slash.")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith(API_PREFIXES):
        return problem(400, "INVALID_REQUEST", "The request could not be read.")
    return defaults.bad_request(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if request.path.startswith(API_PREFIXES):
        return problem(500, "INTERNAL_ERROR", "The server failed, and has logged why.")
    return defaults.server_error(request)

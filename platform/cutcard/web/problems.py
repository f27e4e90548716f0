"""RFC 9457 problems for what goes wrong before, or beneath, a view."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults
from django.views.decorators.csrf import csrf_exempt

API_PREFIXES = ("/api/", "/ingest/")


def problem(status: int, code: str, detail: str) -> HttpResponse:
    title = HTTPStatus(status).phrase
    body = {"type": "about:blank", "title": title, "status": status, "code": code, "detail": detail}
    return JsonResponse(body, status=status, content_type="application/problem+json")


def unavailable(detail: str = "The database is not answering. Send the same request again.") -> HttpResponse:
    response = problem(503, "UNAVAILABLE", detail)
    response["Retry-After"] = "1"
    return response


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

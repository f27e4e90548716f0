"""Expected errors. The API, the feed, the admin and the commands all use the same `Refusal`."""

from http import HTTPStatus

from django.http import HttpResponse, JsonResponse

from common.formats import translated

CONTENT_TYPE = "application/problem+json"
HEADERS: dict[int, dict[str, str]] = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.TOO_MANY_REQUESTS: {"Retry-After": "1"},  # no rate limit is below one a second
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
}


class Refusal(Exception):
    def __init__(self, code: str, detail: str, status: int = 409) -> None:
        super().__init__(detail)
        self.code = code
        #: In the reader's language, if it was given as a Text. Store `text`, which is as it was given.
        self.detail = translated(detail)
        self.text = detail
        self.status = status

    def as_problem(self) -> dict[str, str | int]:
        """Return the refusal as RFC 9457 problem details, with our stable `code` added."""
        return {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
        }


def busy() -> Refusal:
    """Refuse a call that has waited too long for its turn or for a lock, or would have to."""
    return Refusal("BUSY", "Cutcard is busy. Wait a moment, and send the same request again.", 503)


def problem_response(refusal: Refusal) -> JsonResponse:
    headers = HEADERS.get(refusal.status)
    return JsonResponse(
        refusal.as_problem(), status=refusal.status, content_type=CONTENT_TYPE, headers=headers
    )


def problem(status: int, code: str, detail: str) -> HttpResponse:
    return problem_response(Refusal(code, detail, status))

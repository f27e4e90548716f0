import logging
from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.http.request import split_domain_port
from django.utils import translation
from django.utils.cache import patch_vary_headers

from common import errors
from common.outages import log_outage
from cutcard.web import error_views

logger = logging.getLogger(__name__)

PROBES = ("/healthz", "/readyz", "/metrics")  # these are called by address, not by name


@dataclass
class ProblemMiddleware:
    """Returns a clear error when the host name is not allowed, or the database is unavailable."""

    get_response: Callable[[HttpRequest], HttpResponseBase]

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.path not in PROBES:
            try:
                request.get_host()
            except DisallowedHost:
                return errors.problem(400, "INVALID_REQUEST", "The Host header is not in ALLOWED_HOSTS.")
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, OperationalError):
            return None
        log_outage(logger, exception)
        return error_views.outage(request, exception)


@dataclass
class LocalCookieMiddleware:
    """Lets staff log in at http://localhost, where a secure cookie is not sent because there is no TLS."""

    get_response: Callable[[HttpRequest], HttpResponseBase]

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        domain, _ = split_domain_port(request.get_host())
        if domain in ("localhost", "127.0.0.1", "[::1]") and not request.is_secure():
            for cookie in response.cookies.values():
                cookie["secure"] = False
        return response


@dataclass
class LanguageMiddleware:
    """Renders a page in the language that the request names, else the person's choice, else the browser's.

    Django's own middleware leaves the language active on the thread, and would also translate the API.
    """

    get_response: Callable[[HttpRequest], HttpResponseBase]

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith(("/api/", "/ingest/")):
            return self.get_response(request)
        asked = request.POST.get("language") or request.GET.get("language")
        if request.path_info.startswith("/play/"):  # the cookie holds a choice made in the back office
            request.COOKIES.pop(settings.LANGUAGE_COOKIE_NAME, None)
        language = asked if asked in dict(settings.LANGUAGES) else None
        request.LANGUAGE_CODE = language or translation.get_language_from_request(request).lower()
        with translation.override(request.LANGUAGE_CODE):
            response = self.get_response(request)
        patch_vary_headers(response, ["Accept-Language"])
        response.headers.setdefault("Content-Language", request.LANGUAGE_CODE)
        return response

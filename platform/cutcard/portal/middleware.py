from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponseBase

from cutcard.portal import urls
from cutcard.portal.site import portal

COOKIE_PREFIX = "portal_"


@dataclass
class PortalMiddleware:
    """Gives the portal's requests their own URLs and cookies. It goes before every one that reads a cookie.

    A browser can then be signed in to both sites, and neither site sees the other's session or messages.
    Who may see what is for the site to decide.
    """

    get_response: Callable[[HttpRequest], HttpResponseBase]

    def __call__(self, request: Any) -> HttpResponseBase:
        if not request.path_info.startswith(f"/{urls.PREFIX}"):
            return self.get_response(request)
        request.urlconf, request.admin_site, request.current_app = urls.__name__, portal, portal.name
        request.COOKIES = {
            name.removeprefix(COOKIE_PREFIX): value
            for name, value in request.COOKIES.items()
            if name.startswith(COOKIE_PREFIX)
        }
        response = self.get_response(request)
        for name in list(response.cookies):
            cookie = response.cookies.pop(name)
            cookie.set(COOKIE_PREFIX + name, cookie.value, cookie.coded_value)
            cookie["path"] = f"/{urls.PREFIX}"
            response.cookies[cookie.key] = cookie
        return response

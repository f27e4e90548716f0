"""The address at which a launch opens the table page."""

from urllib.parse import quote, urlencode

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import get_supported_language_variant

from settlement import launches


def public_origin(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").removesuffix("/")


def page_url(origin: str, operator_id: int, *, token: str, table: str | None, language: str | None) -> str:
    """Return the URL. Its query has what the server needs for the page, and its fragment has the rest."""
    query = {"site": launches.site_of(operator_id)}
    if language is not None:
        query["language"] = _nearest_language(language)
    fragment = {"token": token} | ({"table": table} if table else {})
    return f"{origin}{reverse('play')}?{urlencode(query)}#{urlencode(fragment, quote_via=quote)}"


def _nearest_language(tag: str) -> str:
    try:
        return get_supported_language_variant(tag.strip().lower().replace("_", "-"))
    except LookupError:
        return settings.LANGUAGE_CODE

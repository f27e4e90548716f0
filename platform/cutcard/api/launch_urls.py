"""The address at which a launch opens the table page."""

from urllib.parse import quote, urlencode

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import get_supported_language_variant

from settlement import launches


def page_url(
    request: HttpRequest, operator_id: int, *, token: str, table: str | None, language: str | None
) -> str:
    """Return the URL. Its query has what the server needs for the page, and its fragment has the rest."""
    query = {"site": launches.site_of(operator_id)}
    if language is not None:
        query["language"] = _nearest_language(language)
    fragment = {"token": token} | ({"table": table} if table else {})
    path = reverse("play")
    page = settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
    return f"{page}?{urlencode(query)}#{urlencode(fragment, quote_via=quote)}"


def _nearest_language(tag: str) -> str:
    try:
        return get_supported_language_variant(tag.strip().lower().replace("_", "-"))
    except LookupError:
        return settings.LANGUAGE_CODE

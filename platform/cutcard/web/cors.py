"""Allows operators' own origins to call the API from a browser, in addition to CORS_ALLOWED_ORIGINS."""

import re
import time
from functools import lru_cache

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest

from settlement.models import Operator

#: How long each process caches the list of origins, which every bet from a browser needs.
CACHE_S = 10


def is_operator_origin(request: HttpRequest, **_: object) -> bool:
    """Tell whether this is an API request from an operator's origin.

    It receives django-cors-headers' `check_request_enabled` signal, which is sent for pages too.
    """
    if not re.match(settings.CORS_URLS_REGEX, request.path_info):
        return False
    try:
        return request.headers.get("Origin") in operator_origins(time.monotonic() // CACHE_S)
    except (OperationalError, InterfaceError):
        return False  # the response already says that the database is unavailable


@lru_cache(maxsize=1)
def operator_origins(period: float) -> frozenset[str]:
    return frozenset(origin for each in Operator.objects.values_list("origins", flat=True) for origin in each)

"""Where CORS_ALLOWED_ORIGINS narrows who may call the API from a browser, operators' own origins pass too."""

import re
import time
from functools import lru_cache

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest

from settlement.models import Operator

#: Every bet from a browser asks, so each process reads the list once in this long.
KEPT_S = 10


def is_operator_origin(request: HttpRequest, **_: object) -> bool:
    """For django-cors-headers' `check_request_enabled`, which asks about pages as well as the API."""
    if not re.match(settings.CORS_URLS_REGEX, request.path_info):
        return False
    try:
        return request.headers.get("Origin") in listed(time.monotonic() // KEPT_S)
    except (OperationalError, InterfaceError):
        return False  # the answer already says that the database is away


@lru_cache(maxsize=1)
def listed(period: float) -> frozenset[str]:
    return frozenset(origin for each in Operator.objects.values_list("origins", flat=True) for origin in each)

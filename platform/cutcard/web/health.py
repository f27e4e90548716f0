import threading

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from redis import Redis, RedisError

from cutcard.ops import home
from cutcard.web import problems

#: Reading the migrations is slow, and once is enough.
_migrated = threading.Event()


def healthz(request: HttpRequest | None = None) -> HttpResponse:
    """The process lives. The server answers this from its event loop, however busy its threads are."""
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> HttpResponse:
    """The database is migrated, and it and the broker answer."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    if not (_migrated.is_set() or home.is_migrated()):
        return problems.unavailable("The database is not set up: run `cutcard migrate`.")
    _migrated.set()
    if settings.REDIS_URL:
        try:
            with Redis.from_url(settings.REDIS_URL, **settings.REDIS_TIMEOUTS) as redis:
                redis.ping()
        except RedisError:
            return problems.unavailable("The broker is not answering.")
    return JsonResponse({"status": "ok"})

import threading

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from redis import Redis, RedisError

from cutcard.ops import home_folder
from cutcard.web import error_views

#: Reading the migrations is slow, and once is enough.
_migrated = threading.Event()


def healthz(request: HttpRequest | None = None) -> HttpResponse:
    """Report that the process is alive. This runs on the event loop, so busy threads cannot delay it."""
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> HttpResponse:
    """Report whether the database is migrated, and whether it and the broker take writes."""
    if not (_migrated.is_set() or home_folder.is_migrated()):
        return error_views.unavailable("The database is not set up: run `cutcard migrate`.")
    _migrated.set()
    with connection.cursor() as cursor:
        cursor.execute("UPDATE django_migrations SET app = app WHERE false")  # a read-only server refuses it
    if settings.REDIS_URL:
        try:
            with Redis.from_url(settings.REDIS_URL, **settings.REDIS_TIMEOUTS) as redis:
                redis.set(f"{settings.REDIS_PREFIX}ready", 1, ex=1)
        except RedisError:
            return error_views.unavailable("The broker is not answering, or refuses writes.")
    return JsonResponse({"status": "ok"})

"""Redis and Celery. The database is the queue, so a task is only a wake-up, and losing one is harmless."""

import hmac
import re
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from cutcard.ops import redis_url
from cutcard.settings.environment import (
    DATABASE_URL,
    EMBEDDED,
    REDIS_URL,
    SECRET_KEY,
    STANDALONE,
    parsed,
)

broker = redis_url.Broker(url="memory://localhost", use_ssl=None, transport_options={})
if REDIS_URL:
    broker = parsed("REDIS_URL", redis_url.broker, "rediss?", "redis://host:6379/0")
    if not re.fullmatch("/?[0-9]*", urlsplit(REDIS_URL).path):
        raise ImproperlyConfigured("REDIS_URL names its database by number, as in redis://host:6379/0.")
    if not DATABASE_URL:  # or a worker would take production's tasks to a new SQLite file
        raise ImproperlyConfigured("DATABASE_URL must be set when REDIS_URL is.")
REDIS_TIMEOUTS = {"socket_timeout": 2, "socket_connect_timeout": 1}
# Every key and channel starts with this, so that other applications and other Cutcards can share the Redis.
REDIS_PREFIX = f"cutcard:{hmac.digest(SECRET_KEY.encode(), b'REDIS_PREFIX', 'sha256').hex()[:12]}:"

LIVE_BUS = "cutcard.live.bus"
RING_WORKERS = not STANDALONE
CELERY_BROKER_URL = broker.url
CELERY_BROKER_USE_SSL = broker.use_ssl
# Each queue has processes or threads of its own, so no chore ever delays an event.
EVENTS_QUEUE, CHORES_QUEUE = "cutcard", "cutcard.chores"
EVENT_TASKS = ("cutcard.drain", "cutcard.sweep")
CELERY_TASK_DEFAULT_QUEUE = EVENTS_QUEUE
CELERY_TASK_ROUTES = {
    **{name: {"queue": EVENTS_QUEUE} for name in EVENT_TASKS},
    "cutcard.*": {"queue": CHORES_QUEUE},
}
REDIS_TRANSPORT = {
    **REDIS_TIMEOUTS,
    "max_retries": 0,
    "health_check_interval": 5,  # detects a connection that was lost without an error
    # An emulated ack that Redis misses never frees its prefetch slot. A worker with no free slot stops
    # consuming.
    "ack_emulation": False,
    "global_keyprefix": REDIS_PREFIX,
    **broker.transport_options,
}
CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.01} if EMBEDDED else REDIS_TRANSPORT
CELERY_BROKER_CHANNEL_ERROR_RETRY = True  # or a Redis that is read-only during a failover ends the worker
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_DB_REUSE_MAX = 10_000  # Celery would otherwise reconnect to the database for every task
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # only avoids a warning: no task acks late
CELERY_BEAT_SCHEDULE = {
    name: {"task": f"cutcard.{name}", "schedule": every_s, "options": {"expires": expires_s}}
    for name, every_s, expires_s in [
        ("sweep", 0.5, 5),
        ("watch", 2, 5),
        ("reprocess", 2, 2),
        ("alert", 5, 10),
        ("audit", 3600, 3600),
        ("prune", 600, 600),
    ]
}

"""Settings, all from the environment (see docs/operations.md). Importing this writes nothing."""

import hmac
import os
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import available_timezones

import django_stubs_ext
import environ
from corsheaders.defaults import default_headers
from django.conf.locale import LANG_INFO
from django.core.exceptions import ImproperlyConfigured
from django.utils.translation import to_language
from psycopg import ProgrammingError
from psycopg.conninfo import make_conninfo

from cutcard.backoffice.settings import *  # noqa: F403
from cutcard.ops import redis_url
from cutcard.portal.settings import *  # noqa: F403

django_stubs_ext.monkeypatch()  # lets generic types such as ModelAdmin[Round] work at run time

# A variable that is set but empty, as Compose leaves an optional one, counts as unset.
env = environ.Env()
env.ENVIRON = {name: value for name, value in os.environ.items() if value}


def listed(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def matching(name: str, default: str, pattern: str, rule: str) -> str:
    value: str = env.str(name, default).strip().lower()
    if not re.fullmatch(pattern, value):
        raise ImproperlyConfigured(f"{name} must be {rule}, not {value!r}.")
    return value


def parsed(name: str, parse: Callable[[str], Any], scheme: str, example: str) -> Any:
    """Parse the URL in an environment variable.

    The parser's own error is hidden, because it would quote part of a password.
    """
    url: str = env.str(name)
    with suppress(ValueError):
        if re.match(f"({scheme})://", url):
            return parse(url)
    raise ImproperlyConfigured(f"{name} must look like {example}, with any password percent-encoded.")


# How this process runs. The command line chooses the role: see cutcard.cli.

ROLE = env.str("CUTCARD_ROLE", "command")
DEMO = ROLE == "demo"
STANDALONE = ROLE == "standalone"

DATABASE_URL = "" if DEMO or STANDALONE else env.str("DATABASE_URL", "")
REDIS_URL = "" if DEMO or STANDALONE else env.str("REDIS_URL", "")
EMBEDDED = not REDIS_URL

CUTCARD_HOME = Path(env.str("CUTCARD_HOME", "~/.cutcard")).expanduser().absolute()
if DEMO:
    CUTCARD_HOME /= "demo"
SECRET_KEY_FILE = CUTCARD_HOME / "secret-key"

if STANDALONE:
    SECRET_KEY = secrets.token_urlsafe(50)
elif "SECRET_KEY" in env:
    SECRET_KEY = env.ENVIRON["SECRET_KEY"]  # env.str would read a leading $ as another variable's name
elif DATABASE_URL or REDIS_URL:
    raise ImproperlyConfigured(
        "SECRET_KEY must be set when DATABASE_URL or REDIS_URL is. Make one with: openssl rand -hex 32"
    )
else:
    SECRET_KEY = SECRET_KEY_FILE.read_text() if SECRET_KEY_FILE.exists() else ""

# Applications

INSTALLED_APPS = [
    "cutcard",
    "settlement",
    "rounds",
    "tables",
    "unfold.apps.BasicAppConfig",  # its default one would replace our admin site
    "cutcard.backoffice.apps.BackOfficeConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "django_otp.plugins.otp_static",
    "axes",
    "corsheaders",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

USE_TZ = True
TIME_ZONE = env.str("BUSINESS_TIME_ZONE", "UTC")
if TIME_ZONE != "UTC" and TIME_ZONE not in available_timezones():
    raise ImproperlyConfigured(f"BUSINESS_TIME_ZONE is {TIME_ZONE!r}, not a time zone such as Asia/Manila.")

PACKAGE = Path(__file__).resolve().parent

# A language is offered as soon as it has a catalogue: see docs/languages.md.
USE_I18N = True
LANGUAGE_CODE = "en"
LANGUAGES = [
    (code, LANG_INFO[code]["name_local"])
    for code in ["en", *sorted(to_language(path.parts[-3]) for path in PACKAGE.glob("locale/*/*/django.mo"))]
]
LANGUAGE_COOKIE_AGE = 365 * 24 * 60 * 60
LANGUAGE_COOKIE_SAMESITE = "Lax"

# Money

# In base units. A decision or an adjustment that could move more than this needs a second person.
APPROVAL_THRESHOLD = Decimal(
    matching("APPROVAL_THRESHOLD", "1000.00", r"[0-9]+(\.[0-9]{1,2})?", "an amount such as 1000.00")
)

# The most calls that one process has in flight to one operator's wallet.
WALLET_CONNECTIONS = int(matching("WALLET_CONNECTIONS", "64", "[1-9][0-9]{0,2}", "a number from 1 to 999"))

# The web server

ROOT_URLCONF = "cutcard.urls"
API_THREADS = int(matching("API_THREADS", "8", "[1-9][0-9]*", "a number from 1 up"))
FEED_THREADS = 4
ADMIN_THREADS = 4
PORTAL_THREADS = 2
DATA_UPLOAD_MAX_MEMORY_SIZE = 1024 * 1024

# Requests a second, for each credential in each web process.
RATE_LIMITS = {
    caller: int(matching(f"RATE_LIMIT_{caller.upper()}", rate, "[0-9]{1,9}", "a number, or 0 for no limit"))
    for caller, rate in [("player", "100"), ("operator", "2000"), ("source", "5000")]
}

# The API and the feed carry a token and no cookie, so they skip the middleware that only pages need.
API_MIDDLEWARE = [
    "corsheaders.middleware.CorsMiddleware",
    "cutcard.web.middleware.ProblemMiddleware",
]
MIDDLEWARE = [
    *API_MIDDLEWARE,
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "cutcard.web.middleware.LocalCookieMiddleware",
    "cutcard.portal.middleware.PortalMiddleware",
    "cutcard.web.middleware.LanguageMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_otp.middleware.OTPMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "csp.middleware.CSPMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside the package; a checkout has them at its top.
        "DIRS": [
            PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parents[1] / "templates"
        ],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True  # serve from the apps' folders, so that there is no collectstatic step

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "Cutcard",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "POSTPROCESSING_HOOKS": ["cutcard.api.openapi.document.complete"],
    "SORT_OPERATIONS": False,
}

# Security

ALLOWED_HOSTS = listed("ALLOWED_HOSTS") or ["localhost", "127.0.0.1", "[::1]"]
for host in ALLOWED_HOSTS:
    if re.search(r"/|:[0-9]+$", host):
        raise ImproperlyConfigured(f"ALLOWED_HOSTS takes names with no scheme or port, not {host!r}.")
PUBLIC_URL = matching(
    "PUBLIC_URL", "", r"(https?://[a-z0-9.:\[\]-]+/?)?", "an origin such as https://cutcard.example.com"
).removesuffix("/")
CSRF_TRUSTED_ORIGINS = listed("CSRF_TRUSTED_ORIGINS")
SECURE_COOKIES = matching("SECURE_COOKIES", str(not DEMO), "true|false|1|0", "true or false")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_COOKIES in ("true", "1")
REQUIRE_OTP = matching("REQUIRE_OTP", str(not DEMO), "true|false|1|0", "true or false") in ("true", "1")
# HSTS and the redirect to TLS are the proxy's job, and logins are throttled by name on purpose.
SILENCED_SYSTEM_CHECKS = ["security.W004", "security.W008", "axes.W006"]

# Any origin is safe by default: the API reads no cookie, so a page can only use a token that it holds.
CORS_URLS_REGEX = r"^/api/"
CORS_ALLOWED_ORIGINS = listed("CORS_ALLOWED_ORIGINS")
CORS_ALLOW_ALL_ORIGINS = not CORS_ALLOWED_ORIGINS
CORS_ALLOW_HEADERS = [*default_headers, "idempotency-key"]
CORS_EXPOSE_HEADERS = ["retry-after"]

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

# The database

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

database: dict[str, Any]
if DATABASE_URL:
    database = parsed(
        "DATABASE_URL", env.db_url_config, "postgres(ql)?", "postgres://user:password@host:5432/name"
    )
    try:
        make_conninfo(**database.get("OPTIONS", {}))
    except ProgrammingError as error:
        raise ImproperlyConfigured(f"DATABASE_URL has an {error}") from None
    database["ENGINE"] = "cutcard.ops.postgres"
    database["OPTIONS"] = {
        "connect_timeout": 2,
        "tcp_user_timeout": 10_000,
        "keepalives_idle": 5,
        "prepare_threshold": 0,  # affects only the queries of `common.prepared`
        "options": "",  # so that a stray PGOPTIONS is ignored; ours are in cutcard.ops.postgres.session
        **database.get("OPTIONS", {}),
    }
    if ROLE == "web":
        database["OPTIONS"]["pool"] = {
            "min_size": 2,
            # One for every thread, those of sockets and background jobs included, so that none waits.
            "max_size": API_THREADS + FEED_THREADS + ADMIN_THREADS + PORTAL_THREADS + 8,
            "timeout": 2,
            "reconnect_timeout": 1,  # the next request tries again, sooner than a growing back-off would
        }
    else:
        database |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
else:
    database = {
        "ENGINE": "cutcard.ops.sqlite",
        "NAME": ":memory:" if STANDALONE else CUTCARD_HOME / "cutcard.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }
DATABASES = {"default": database}

# Celery. The database is the queue, so a task is only a wake-up, and losing one is harmless.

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
CELERY_TASK_DEFAULT_QUEUE = "cutcard"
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

# Alerts

ALERT_TIMEOUT_SECONDS = EMAIL_TIMEOUT = 5
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", "cutcard@localhost")
EMAIL_HOST = ""
if "EMAIL_URL" in env:
    mail = parsed(
        "EMAIL_URL", env.email_url_config, r"smtp(\+tls|\+ssl)?", "smtp+tls://user:password@host:587"
    )
    vars().update({name: value for name, value in mail.items() if value})

# Monitoring and retention

METRICS_TOKEN = env.ENVIRON.get("METRICS_TOKEN", "")
LIVENESS_FILE = env.str("LIVENESS_FILE", "")
if LIVENESS_FILE and not Path(LIVENESS_FILE).parent.is_dir():
    raise ImproperlyConfigured(f"LIVENESS_FILE is in {Path(LIVENESS_FILE).parent}, which is not a folder.")
EVENT_RETENTION_DAYS = int(
    matching("EVENT_RETENTION_DAYS", "0", "[0-9]{1,5}", "days, or 0 to keep every event")
)

# Logs

LOG_LEVEL = matching(
    "LOG_LEVEL",
    "warning" if EMBEDDED else "info",
    "debug|info|warning|error",
    "debug, info, warning or error",
)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": f"cutcard.ops.logs.{'Plain' if EMBEDDED else 'Json'}Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},  # at WARNING, every refused bet would be logged
        "multiprocessing": {"handlers": ["stderr"], "propagate": False},  # logs a worker process's death
        **{app: {"level": LOG_LEVEL.upper()} for app in ("cutcard", "settlement", "rounds", "tables")},
    },
}

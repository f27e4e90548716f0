"""Settings, all from the environment (see docs/operations.md). Importing this writes nothing."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import django_stubs_ext
from corsheaders.defaults import default_headers
from django.conf.locale import LANG_INFO
from django.core.exceptions import ImproperlyConfigured
from django.utils.translation import to_language

from cutcard.backoffice.settings import *  # noqa: F403
from cutcard.portal.settings import *  # noqa: F403
from cutcard.settings.database import *  # noqa: F403
from cutcard.settings.encryption import *  # noqa: F403
from cutcard.settings.environment import *  # noqa: F403
from cutcard.settings.environment import DEMO, EMBEDDED, env, listed, matching, parsed
from cutcard.settings.retention import *  # noqa: F403
from cutcard.settings.tasks import *  # noqa: F403
from cutcard.settings.threads import *  # noqa: F403

django_stubs_ext.monkeypatch()  # lets generic types such as ModelAdmin[Round] work at run time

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

PACKAGE = Path(__file__).resolve().parents[1]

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
DATA_UPLOAD_MAX_MEMORY_SIZE = 1024 * 1024

# Requests a second, in each web process, for each credential or, without one, each address.
RATE_LIMITS = {
    caller: int(matching(f"RATE_LIMIT_{caller.upper()}", rate, "[0-9]{1,9}", "a number, or 0 for no limit"))
    for caller, rate in [("player", "100"), ("operator", "2000"), ("source", "5000"), ("anonymous", "20")]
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

# Alerts

ALERT_TIMEOUT_SECONDS = EMAIL_TIMEOUT = 5
EMAIL_BACKEND = "common.mail.EmailBackend"
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", "cutcard@localhost")
EMAIL_HOST = ""
if "EMAIL_URL" in env:
    mail = parsed(
        "EMAIL_URL", env.email_url_config, r"smtp(\+tls|\+ssl)?", "smtp+tls://user:password@host:587"
    )
    vars().update({name: value for name, value in mail.items() if value and name != "EMAIL_BACKEND"})

# Monitoring and retention

METRICS_TOKEN = env.ENVIRON.get("METRICS_TOKEN", "")
LIVENESS_FILE = env.str("LIVENESS_FILE", "")
if LIVENESS_FILE and not Path(LIVENESS_FILE).parent.is_dir():
    raise ImproperlyConfigured(f"LIVENESS_FILE is in {Path(LIVENESS_FILE).parent}, which is not a folder.")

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

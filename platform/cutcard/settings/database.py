"""The database."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured
from psycopg import ProgrammingError
from psycopg.conninfo import make_conninfo

from cutcard.settings.environment import CUTCARD_HOME, DATABASE_URL, ROLE, STANDALONE, env, parsed
from cutcard.settings.threads import THREADS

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
            "max_size": THREADS + 8,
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

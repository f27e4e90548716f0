"""The database."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured
from psycopg import ProgrammingError
from psycopg.conninfo import make_conninfo

from cutcard.settings.environment import (
    CUTCARD_HOME,
    DATABASE_URL,
    DEMO,
    EMBEDDED,
    ROLE,
    STANDALONE,
    env,
    parsed,
)
from cutcard.settings.threads import THREADS

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"


def postgres(name: str, *, wanted: str) -> dict[str, Any]:
    """Read a URL. Of several hosts, the first of the `wanted` kind is used, unless the URL says which."""
    server: dict[str, Any] = parsed(
        name, env.db_url_config, "postgres(ql)?", "postgres://user:password@host:5432/name"
    )
    options = server.get("OPTIONS", {})
    try:
        make_conninfo(**options)
    except ProgrammingError as error:
        raise ImproperlyConfigured(f"{name} has an {error}") from None
    if "," in (server["HOST"] or str(options.get("host", ""))):
        options.setdefault("target_session_attrs", wanted)
        # The parser keeps the brackets of IPv6 addresses in a list, and libpq would look them up as names.
        server["HOST"] = ",".join(host.strip("[]") for host in server["HOST"].split(","))
    return server | {
        "ENGINE": "cutcard.ops.postgres",
        "OPTIONS": {
            "connect_timeout": 2,
            "tcp_user_timeout": 10_000,
            "keepalives_idle": 5,
            "prepare_threshold": 0,  # affects only the queries of `common.prepared`
            "options": "",  # so that a stray PGOPTIONS is ignored; ours are in cutcard.ops.postgres.session
            **options,
        },
    }


database: dict[str, Any]
if DATABASE_URL:
    database = postgres("DATABASE_URL", wanted="read-write")
    if ROLE == "web":
        database["OPTIONS"]["pool"] = {
            "min_size": 2,
            # One for every thread, those of sockets and background jobs included, so that none waits.
            "max_size": THREADS + (14 if EMBEDDED else 8),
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

# Not among DATABASES, so that nothing reaches it but through `common.replica`.
DATABASE_REPLICA: dict[str, Any] = {}
if "DATABASE_REPLICA_URL" in env and not (DEMO or STANDALONE):
    if not DATABASE_URL:
        raise ImproperlyConfigured("DATABASE_REPLICA_URL needs DATABASE_URL.")
    DATABASE_REPLICA = postgres("DATABASE_REPLICA_URL", wanted="prefer-standby")

"""Makes REDIS_URL mean to Celery what it means to redis-py.

Celery's kombu has a parser of its own. It ignores `?db=` and `?password=`, takes a `;` to start another URL,
and checks no certificate unless it is told to. So redis-py parses the URL, and kombu is given the parts.
"""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

from django.core.exceptions import ImproperlyConfigured
from redis import ConnectionPool, RedisError

#: The options of a connection that kombu takes as transport options, under the same names.
TRANSPORT_OPTIONS = (
    "client_name",
    "health_check_interval",
    "retry_on_timeout",
    "socket_connect_timeout",
    "socket_keepalive",
    "socket_timeout",
)


@dataclass(frozen=True)
class Broker:
    url: str
    use_ssl: dict[str, Any] | None
    transport_options: dict[str, Any]


def broker(url: str) -> Broker:
    """Return Celery's settings for the Redis that a URL names. Raise ValueError if it cannot be parsed."""
    pool = ConnectionPool.from_url(url)
    try:
        pool.make_connection()  # which checks the options, and does not connect
    except (TypeError, RedisError):
        raise ImproperlyConfigured(
            "REDIS_URL has an option that redis-py does not take. Those for TLS need rediss://, "
            "and ssl_cert_reqs is required, optional or none."
        ) from None

    options = pool.connection_kwargs
    scheme = urlsplit(url).scheme
    user, password = (quote(options.get(name, ""), safe="") for name in ("username", "password"))
    login = f"{user}:{password}@" if user or password else ""
    host = options.get("host", "localhost")
    address = f"[{host}]" if ":" in host else host
    tls = {name: value for name, value in options.items() if name.startswith("ssl_")}
    return Broker(
        url=f"{scheme}://{login}{address}:{options.get('port', 6379)}/{options.get('db', 0)}",
        use_ssl={"ssl_cert_reqs": "required", **tls} if scheme == "rediss" else None,
        transport_options={name: options[name] for name in TRANSPORT_OPTIONS if name in options},
    )

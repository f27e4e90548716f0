"""Checks, as a process starts, what Cutcard needs of PostgreSQL and cannot set for itself."""

import logging
from contextlib import suppress

import psycopg
from django.core.exceptions import ImproperlyConfigured
from django.db import connection as django_connection

from cutcard.ops.postgres import session

logger = logging.getLogger(__name__)


def check() -> None:
    """Refuse a server that cannot work, and warn of one that is unsafe. One that is down is not checked."""
    with suppress(psycopg.OperationalError), psycopg.connect(session.conninfo(), autocommit=True) as server:
        [needed] = django_connection.features.minimum_database_version or [0]
        if (found := server.info.server_version // 10_000) < needed:
            raise ImproperlyConfigured(f"PostgreSQL {needed} or later is required (found {found}).")
        session.configure(server)
        if (encoding := session.show(server, "server_encoding")) != "UTF8":
            fault = f"The database's encoding is {encoding}, which cannot store every name. It must be UTF8."
            # An installation that already has data keeps running until it is moved.
            if server.execute("SELECT to_regclass('django_migrations')").fetchone() == (None,):
                raise ImproperlyConfigured(fault)
            logger.warning("%s Restore a backup into a new database.", fault)
        if session.show(server, "fsync") == "off":
            logger.warning("PostgreSQL has fsync off, so a power cut can lose acked events and bets.")

"""Django's PostgreSQL backend, with a pool that recovers from a restart of the server."""

import select
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from django.db.utils import DatabaseErrorWrapper
from django.utils.functional import cached_property


class ErrorWrapper(DatabaseErrorWrapper):
    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        """Raise an idle-in-transaction timeout as OperationalError, like any other outage.

        The server disconnects a frozen process in this way, and psycopg calls it an internal error.
        """
        was_frozen = kind is psycopg.errors.IdleInTransactionSessionTimeout
        super().__exit__(psycopg.OperationalError if was_frozen else kind, error, traceback)


class DatabaseWrapper(base.DatabaseWrapper):
    pool: Any

    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return ErrorWrapper(self)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # The pool's own check costs each request a round trip, and sleeps between dead connections.
        while True:
            connection = super().get_new_connection(conn_params)
            if not self.pool or not closed_by_server(connection.fileno()):
                return connection
            connection.close()
            self.pool.putconn(connection)

    def is_usable(self) -> bool:
        """Tell whether the connection is open, without a round trip: a worker asks before each task."""
        return bool(self.connection) and not (
            self.connection.closed or closed_by_server(self.connection.fileno())
        )


def closed_by_server(socket: int) -> bool:
    """Tell whether the server has closed an idle connection. An open one has nothing to read."""
    poll = select.poll()
    poll.register(socket, select.POLLIN)
    return bool(poll.poll(0))

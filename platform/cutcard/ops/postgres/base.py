"""Django's PostgreSQL backend, with connections that recover from a restart or a failover of the server."""

import math
import select
import time
from typing import Any
from weakref import WeakKeyDictionary, WeakSet, ref

from django.db import OperationalError
from django.db.backends.postgresql import base
from django.db.utils import DatabaseErrorWrapper
from django.utils.functional import cached_property
from psycopg.errors import Diagnostic
from psycopg.pq import ExecStatus, TransactionStatus

from common import outages
from cutcard.ops import copies
from cutcard.ops.postgres import session

#: A connection that cannot write serves reads for this long. Then a new one looks for the primary.
READ_ONLY_KEPT_S = 1
_expiry: WeakKeyDictionary[object, float] = WeakKeyDictionary()
#: The connections whose last commit stopped waiting for the synchronous standby.
_unreplicated: WeakSet[object] = WeakSet()


class ErrorWrapper(outages.ErrorWrapper):
    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        if _unreplicated and self.wrapper.connection in _unreplicated:
            _unreplicated.discard(self.wrapper.connection)
            if error is None:
                raise OperationalError("a commit was cancelled before the standby had it")
        super().__exit__(kind, error, traceback)

    def is_outage(self, error: Any) -> bool:
        """Count every failure to connect, and every error that ends the connection, whatever its code."""
        connection = self.wrapper.connection
        if connection is None or is_lost(connection):
            return True
        if error.sqlstate == outages.READ_ONLY:
            expire_soon(connection)
        return super().is_outage(error)


class DatabaseWrapper(base.DatabaseWrapper):
    pool: Any

    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return ErrorWrapper(self)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # The pool's own check costs each request a round trip, and sleeps between dead connections.
        while True:
            connection = super().get_new_connection(conn_params)
            if not self.pool or is_reusable(connection):
                return connection
            connection.close()
            self.pool.putconn(connection)

    def _configure_connection(self, connection: Any) -> Any:
        """Set up a new connection. Django calls this once for each, with a pool or without."""
        try:
            session.configure(connection)
            watch_commits(connection)
            if session.is_read_only(connection):
                # If the server is promoted, a new connection must notice that before anything is written.
                connection.execute("SET default_transaction_read_only = on")
                expire_soon(connection)
            else:
                copies.notice(connection, self.vendor)
            return super()._configure_connection(connection)  # type: ignore[misc]
        except BaseException:
            connection.close()  # or Django would go on using it, with the server's defaults
            raise

    def _rollback(self) -> None:
        self._run_unseen("ROLLBACK")
        super()._rollback()  # type: ignore[misc]

    def _savepoint_rollback(self, sid: str) -> None:
        if not self._run_unseen(self.ops.savepoint_rollback_sql(sid)):
            super()._savepoint_rollback(sid)  # type: ignore[misc]

    def _run_unseen(self, rollback: str) -> bool:
        """Roll back a transaction that has not failed, through libpq itself. Return whether that was done.

        After any rollback that it sees, psycopg drops every prepared statement, in case a table has gone. So
        each refusal would slow the connection's next requests.
        """
        if not self.connection or self.connection.pgconn.transaction_status != TransactionStatus.INTRANS:
            return False
        with self.wrap_database_errors:
            return bool(self.connection.pgconn.exec_(rollback.encode()).status == ExecStatus.COMMAND_OK)

    def is_usable(self) -> bool:
        """Tell whether to keep the connection, without a round trip: a worker asks before each task."""
        return bool(self.connection) and is_reusable(self.connection)


def watch_commits(connection: Any) -> None:
    """Note each commit whose wait for the standby is cancelled. PostgreSQL warns, and reports success."""
    weakly = ref(connection)

    def on_notice(notice: Diagnostic) -> None:
        if notice.source_function == "SyncRepWaitForLSN":
            _unreplicated.add(weakly())

    connection.add_notice_handler(on_notice)
    connection.execute("SET client_min_messages = warning")


def expire_soon(connection: Any) -> None:
    _expiry.setdefault(connection, time.monotonic() + READ_ONLY_KEPT_S)


def is_reusable(connection: Any) -> bool:
    return not is_lost(connection) and time.monotonic() < _expiry.get(connection, math.inf)


def is_lost(connection: Any) -> bool:
    """Tell whether a connection is closed, at either end, or broke off in the middle of a statement."""
    broken = connection.pgconn.transaction_status in (TransactionStatus.UNKNOWN, TransactionStatus.ACTIVE)
    return broken or closed_by_server(connection.fileno())


def closed_by_server(socket: int) -> bool:
    """Tell whether the server has closed an idle connection. An open one has nothing to read."""
    poll = select.poll()
    poll.register(socket, select.POLLIN)
    return bool(poll.poll(0))

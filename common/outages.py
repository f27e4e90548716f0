"""Tells a database outage, which will pass, from an error that trying again cannot cure.

The drivers do not: both call some permanent errors operational, and psycopg calls a read-only server an
internal error. Cutcard's database back ends pass every error through `ErrorWrapper`, so `OperationalError`
is raised for an outage and for nothing else. Catch that to wait or to answer 503, and let the rest fail.
"""

import sqlite3
from logging import Logger
from typing import Any

from django.db import OperationalError
from django.db.utils import DatabaseErrorWrapper

READ_ONLY = "25006"
LOCK_TIMED_OUT = "55P03"
TIMED_OUT = ("57014", "25P04")  # statement_timeout or a cancel; transaction_timeout
#: Whole classes of PostgreSQL's SQLSTATE codes, and single codes.
PASSING_SQLSTATES = (
    *TIMED_OUT,
    READ_ONLY,
    "08",  # the connection failed
    "25P03",  # idle_in_transaction_session_timeout
    "40001",  # a conflict with another transaction, or with a standby's recovery
    "40P01",  # a deadlock
    "53000",  # out of some resource
    "53100",  # the disk is full
    "53200",  # out of memory
    "53300",  # too many connections
    "57",  # the server is stopping or starting
    "58000",  # the operating system failed
    "58030",  # so did a read or a write
)
PASSING_SQLITE_CODES = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_INTERRUPT,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
)


class TimedOut(OperationalError):
    """The server cancelled a statement that took too long. It may be busy, or the statement may be slow."""


class LockTimedOut(OperationalError):
    """Another transaction kept a lock for too long. The database itself is well."""


class ErrorWrapper(DatabaseErrorWrapper):
    wrapper: Any

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        driver = self.wrapper.Database
        if not isinstance(error, driver.Error):
            return
        if getattr(error, "sqlstate", None) in TIMED_OUT:
            self.wrapper.errors_occurred = True
            raise TimedOut(*error.args).with_traceback(traceback) from error
        if getattr(error, "sqlstate", None) == LOCK_TIMED_OUT or _sqlite_code(error) == sqlite3.SQLITE_BUSY:
            raise LockTimedOut(*error.args).with_traceback(traceback) from error
        if self.is_outage(error):
            kind = driver.OperationalError
        elif isinstance(error, driver.OperationalError | driver.InterfaceError):
            kind = driver.DatabaseError
        super().__exit__(kind, error, traceback)

    def is_outage(self, error: Any) -> bool:
        if isinstance(error, sqlite3.Error):
            return _sqlite_code(error) in PASSING_SQLITE_CODES
        return bool((error.sqlstate or "").startswith(PASSING_SQLSTATES))


def _sqlite_code(error: Exception) -> int:
    """Return the primary code, which is the low byte of the extended one. Python's own errors have none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def kind_of(error: BaseException) -> str:
    """Name an error without quoting it, since its text can hold a face-down card."""
    cause = error.__cause__
    if getattr(cause, "sqlstate", None):
        return type(cause).__name__
    return getattr(cause, "sqlite_errorname", type(error).__name__)


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def log_outage(logger: Logger, error: Exception) -> None:
    what = (
        "A lock was held for too long" if isinstance(error, LockTimedOut) else "The database is unavailable"
    )
    logger.warning("%s: %s", what, first_line(error))

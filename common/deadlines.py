"""Stops work that has run out of time, in any thread.

Celery's own time limits are signals, so they do nothing in its thread pool. Here a watchdog thread first
cancels the statement that the work is waiting for. If the work is still running a moment later, the watchdog
raises an exception in it. Either way the work ends with `TimedOut`, and its transaction rolls back.
"""

import ctypes
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from django.db import connections

from common.outages import TimedOut

#: How often the watchdog looks, and so how long cancelled work has to end by itself.
LOOK_EVERY_S = 1.0


class Overdue(TimedOut):
    def __str__(self) -> str:
        return "the work ran out of time"


@dataclass(eq=False)
class _Work:
    due_s: float
    thread_id: int = field(default_factory=threading.get_ident)
    databases: Sequence[Any] = field(default_factory=connections.all)
    was_cancelled: bool = False

    def cancel_statement(self) -> None:
        for database in self.databases:
            with suppress(database.Database.Error):
                if (connection := database.connection) is None:
                    continue
                if database.vendor == "sqlite":
                    connection.interrupt()
                else:
                    connection.cancel_safe(timeout=LOOK_EVERY_S)

    def raise_overdue(self) -> None:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.thread_id), ctypes.py_object(Overdue))


class _Watchdog:
    def __init__(self) -> None:
        self.reset()
        os.register_at_fork(after_in_child=self.reset)  # a forked worker has the lock, but not the thread

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.running: set[_Work] = set()
        self.thread: threading.Thread | None = None

    def add(self, work: _Work) -> None:
        with self.lock:
            self.running.add(work)
            if self.thread is None:
                self.thread = threading.Thread(target=self.watch_forever, name="deadlines", daemon=True)
                self.thread.start()

    def remove(self, work: _Work) -> None:
        with self.lock:
            self.running.discard(work)

    def watch_forever(self) -> None:
        while True:
            time.sleep(LOOK_EVERY_S)
            with self.lock:  # so that no thread can move on to other work meanwhile
                for work in [each for each in self.running if each.due_s <= time.monotonic()]:
                    if work.was_cancelled:
                        self.running.remove(work)
                        work.raise_overdue()
                    work.was_cancelled = True
                    work.cancel_statement()


_watchdog = _Watchdog()


@contextmanager
def deadline(*, seconds: float) -> Iterator[None]:
    """Raise `TimedOut` in the block if it runs for longer than this. It may be two seconds late."""
    work = _Work(time.monotonic() + seconds)
    _watchdog.add(work)
    try:
        yield
    except Exception as error:
        if not work.was_cancelled:
            raise
        _watchdog.remove(work)
        for database in work.databases:  # the exception may have come in the middle of an exchange
            if not database.in_atomic_block:
                database.close()
        raise Overdue from error
    finally:
        _watchdog.remove(work)

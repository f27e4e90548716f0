"""Gives a blocking call to another system one deadline, from the DNS lookup to the last byte.

A socket's timeout starts again with every byte, and a lookup has none. So the call runs on a thread of its
own. When time is up the caller stops waiting and shuts the call's sockets, which ends that thread.
"""

import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


class Sockets:
    """The sockets of one call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._copies: list[socket.socket] = []
        self._is_over = False

    def add(self, connected: socket.socket) -> None:
        """Note a socket before anything is sent on it. Raise TimeoutError if it is too late to send."""
        with self._lock:
            if self._is_over:
                connected.close()
                raise TimeoutError
            # A copy, because starting TLS takes the descriptor away from the original.
            self._copies.append(socket.socket(fileno=os.dup(connected.fileno())))

    def trace(self, event: str, info: dict[str, Any]) -> None:
        """Note each connection that httpx makes. Give this as the request's `trace` extension."""
        if event.endswith(".connect_tcp.complete"):
            self.add(info["return_value"].get_extra_info("socket"))

    def release(self, *, shut: bool) -> None:
        with self._lock:
            self._is_over = True
        for copy in self._copies:
            with copy, suppress(OSError):
                if shut:
                    copy.shutdown(socket.SHUT_RDWR)


def call(exchange: Callable[[Sockets], T], *, within_s: float) -> T:
    """Return what `exchange` returns, or raise TimeoutError. It must not use the database."""
    sockets = Sockets()
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(exchange(sockets))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="outbound", daemon=True).start()
    try:
        return outcome.result(within_s)
    finally:
        sockets.release(shut=not outcome.done())

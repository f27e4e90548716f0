"""Accepts every connection, and hands it to a feed process or a web process by its first request.

Threads cannot keep an ack from waiting behind a rush of slips: they share one event loop, one queue of new
connections and one interpreter. So the feed has processes of its own. The dispatcher reads no request. It
peeks at the first line and passes the socket on, which is quick enough to keep up with any rush.
"""

import logging
import re
import selectors
import socket
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from cutcard.web.processes import WebProcess

logger = logging.getLogger(__name__)

FOR_THE_FEED = re.compile(rb"[A-Z]+ /(ingest/|healthz)")
#: A connection that sends nothing is closed after this long.
SILENT_S = 75
TICK_S = 1
SUSPECT_AFTER_TICKS = 2
#: The connections that may wait for one process to take them. The next is closed unanswered.
MOST_WAITING = 5000


class Dispatcher:
    def __init__(self, listener: socket.socket, processes: Sequence[WebProcess]) -> None:
        self.listener = listener
        self.processes = processes
        self.turns = {
            kind: deque(each for each in processes if each.for_feed == kind) for kind in (True, False)
        }
        self.selector = selectors.DefaultSelector()
        #: When each connection came that has yet to send anything.
        self.silent: dict[socket.socket, float] = {}
        self.should_exit = False

    def run(self) -> None:
        """Dispatch until `should_exit` is set, and then let the processes finish their requests."""
        self.listener.setblocking(False)
        try:
            while not self.should_exit:
                self.tick()
                until = time.monotonic() + TICK_S
                while time.monotonic() < until and not self.should_exit:
                    is_behind = any([process.send_waiting() for process in self.processes])  # noqa: C419
                    for key, _ in self.selector.select(0.005 if is_behind else 0.1):
                        key.data()
        finally:
            self.close()
            for process in self.processes:
                process.join()

    def tick(self) -> None:
        for process in self.processes:
            process.keep_running(close_inherited=self.close)
        for connection, since in list(self.silent.items()):
            if time.monotonic() - since > SILENT_S:
                self.stop_watching(connection)
                connection.close()
        if self.listener not in self.selector.get_map():
            self.selector.register(self.listener, selectors.EVENT_READ, self.accept)

    def accept(self) -> None:
        try:
            connection, _ = self.listener.accept()
        except (BlockingIOError, ConnectionError):
            return
        except OSError as error:  # probably too many open files
            logger.warning("No connection is accepted for a second: %s", error)
            self.selector.unregister(self.listener)
            return
        self.dispatch(connection)

    def dispatch(self, connection: socket.socket) -> None:
        start = b""
        try:
            with suppress(ConnectionError, TimeoutError):
                start = connection.recv(32, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except BlockingIOError:
            if connection not in self.silent:
                self.silent[connection] = time.monotonic()
                self.selector.register(connection, selectors.EVENT_READ, partial(self.dispatch, connection))
            return
        self.stop_watching(connection)
        if start and (process := self.next_process(for_feed=bool(FOR_THE_FEED.match(start)))):
            process.waiting.append(connection)
        else:
            connection.close()

    def next_process(self, *, for_feed: bool) -> WebProcess | None:
        """Choose processes in turn. Pass over one that seems to hang, and return None if all are full."""
        turns = self.turns[for_feed]
        turns.rotate()
        with_room = (each for each in turns if len(each.waiting) < MOST_WAITING)
        return min(with_room, key=lambda each: each.silent_ticks > SUSPECT_AFTER_TICKS, default=None)

    def stop_watching(self, connection: socket.socket) -> None:
        if self.silent.pop(connection, None):
            self.selector.unregister(connection)

    def close(self) -> None:
        """Close every socket that the dispatcher holds. A new process does so too, with its copies."""
        self.selector.close()
        for each in (self.listener, *self.silent):
            each.close()
        for process in self.processes:
            process.close()

"""The processes that serve the dispatcher's connections: how one is started, watched and fed."""

import asyncio
import logging
import multiprocessing
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess

import uvicorn

logger = logging.getLogger(__name__)

#: A process whose event loop has not run for this many of the dispatcher's ticks is replaced.
MOST_SILENT_TICKS = 30
STOP_WITHIN_S = 30


class WebProcess:
    """The dispatcher's end of a process. The line to it outlasts it, so a replacement gets what it left."""

    def __init__(self, serve: Callable[[socket.socket, bool], None], *, for_feed: bool) -> None:
        self.serve = serve
        self.for_feed = for_feed
        self.line, self.its_end = socket.socketpair()
        self.line.setblocking(False)
        self.waiting: deque[socket.socket] = deque()
        self.process: BaseProcess | None = None
        self.silent_ticks = 0

    def send_waiting(self) -> bool:
        """Pass on the connections that the line has room for. Return whether some are left."""
        with suppress(OSError):
            while self.waiting:
                socket.send_fds(self.line, [b"."], [self.waiting[0].fileno()])
                self.waiting.popleft().close()
        return bool(self.waiting)

    def keep_running(self, close_inherited: Callable[[], None]) -> None:
        self.silent_ticks += 1
        with suppress(BlockingIOError):
            self.line.recv(4096)
            self.silent_ticks = 0
        if self.process and self.process.is_alive() and self.silent_ticks <= MOST_SILENT_TICKS:
            return
        if self.process:
            logger.error("Web process %s has ended or hangs, so another takes its place.", self.process.pid)
            self.process.kill()
            self.process.join()
        self.silent_ticks = 0
        self.process = multiprocessing.get_context("fork").Process(target=self.run, args=[close_inherited])
        self.process.start()

    def run(self, close_inherited: Callable[[], None]) -> None:
        line = self.its_end.dup()
        close_inherited()
        self.serve(line, self.for_feed)

    def close(self) -> None:
        """Close the line. The process then finishes its requests and ends, as it does if we are killed."""
        for each in (self.line, self.its_end, *self.waiting):
            each.close()

    def join(self) -> None:
        if self.process:
            self.process.join(STOP_WITHIN_S)
            self.process.kill()


class DispatchedServer(uvicorn.Server):
    """The process's end: a server that listens to no port, and takes its connections from the line."""

    def __init__(self, config: uvicorn.Config, line: socket.socket) -> None:
        super().__init__(config)
        self.line = line
        self.line.setblocking(False)
        config.callback_notify, config.timeout_notify = self.report_alive, 0

    async def report_alive(self) -> None:
        with suppress(OSError):
            self.line.send(b".")

    async def main_loop(self) -> None:
        loop = asyncio.get_running_loop()
        loop.add_reader(self.line, self.take_connections)
        await super().main_loop()
        loop.remove_reader(self.line)

    def take_connections(self) -> None:
        loop = asyncio.get_running_loop()
        with suppress(BlockingIOError):
            for _ in range(16):  # and then the requests that have come already get a turn
                try:
                    sent, descriptors, _, _ = socket.recv_fds(self.line, 1, 1)
                except ConnectionError:
                    sent = b""
                if not sent:
                    self.should_exit = True
                    loop.remove_reader(self.line)
                    return
                for descriptor in descriptors:  # there is none if this process has too many open files
                    task = loop.create_task(self.serve_connection(socket.socket(fileno=descriptor)))
                    self.server_state.tasks.add(task)
                    task.add_done_callback(self.server_state.tasks.discard)

    async def serve_connection(self, connection: socket.socket) -> None:
        def make_protocol() -> asyncio.Protocol:
            return self.config.http_protocol_class(self.config, self.server_state, self.lifespan.state)  # type: ignore[call-arg]

        with suppress(OSError):  # the client has gone
            await asyncio.get_running_loop().connect_accepted_socket(make_protocol, connection)

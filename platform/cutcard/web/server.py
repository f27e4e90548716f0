"""Runs the web server, and the background jobs that have no process of their own."""

import asyncio
import gc
import logging
import math
import resource
import signal
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.db import connections
from django.urls import get_resolver

from cutcard.ops import home_folder, workers
from cutcard.web.application import Application
from cutcard.web.dispatcher import Dispatcher
from cutcard.web.processes import DispatchedServer, WebProcess
from cutcard.web.protocol import HttpProtocol
from rounds.blackjack import mqtt
from settlement.wallets import sender

logger = logging.getLogger("cutcard.server")  # the released name

# A job runs in a thread of its own until the event is set. The web server stops after every job has.
Job = Callable[[threading.Event], None]

EMBEDDED_JOBS: list[Job] = [workers.work_in_threads, workers.run_schedule, mqtt.consume, sender.run]

WEB_PROCESSES_PER_FEED_PROCESS = 4

APPLICATION = "cutcard.asgi:application"
UVICORN: dict[str, Any] = {
    "http": HttpProtocol,
    "h11_max_incomplete_event_size": 64 * 1024,
    "backlog": 65_535,  # the system lowers it to its own limit
    "lifespan": "on",
    "log_config": None,
    "access_log": False,
    "server_header": False,
    "timeout_keep_alive": 75,  # longer than a proxy's, so that we never close as it sends
    "timeout_graceful_shutdown": 20,
    "ws_max_size": settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
    "ws_per_message_deflate": False,  # it would compress each message once for every socket
}


def serve(
    *, host: str, port: int, on_ready: Callable[[str], None], jobs: Sequence[Job] = (), processes: int = 1
) -> None:
    """Serve until Ctrl-C or SIGTERM. `on_ready` gets the URL, just before the jobs start."""
    allow_most_open_files()
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        port = listener.getsockname()[1]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        if not (settings.EMBEDDED or jobs):
            dispatch(listener, processes, on_ready=lambda: on_ready(url))
            return
        if settings.EMBEDDED:
            try:
                stack.enter_context(home_folder.locked("serve", wait=False))
            except BlockingIOError:
                raise CommandError(f"Another server is already using {settings.CUTCARD_HOME}.") from None
            home_folder.migrate()
            jobs = [*EMBEDDED_JOBS, *jobs]
        connections.close_all()
        server = Server(jobs, lambda: on_ready(url))
        on_stop_signal(lambda: setattr(server, "should_exit", True))
        server.run([listener])


def dispatch(listener: socket.socket, processes: int, *, on_ready: Callable[[], None]) -> None:
    """Serve from that many web processes, and a feed process for every four of them. They are forks."""

    def serve_line(line: socket.socket, for_feed: bool) -> None:
        server = DispatchedServer(uvicorn.Config(Application(for_feed=for_feed), **UVICORN), line)
        on_stop_signal(lambda: setattr(server, "should_exit", True))
        server.run([])

    get_resolver().check()  # imports every view, so that the forks share them
    connections.close_all()
    for each in connections.all():
        each.close_pool()  # type: ignore[attr-defined]
    gc.freeze()
    kinds = [False] * processes + [True] * math.ceil(processes / WEB_PROCESSES_PER_FEED_PROCESS)
    dispatcher = Dispatcher(listener, [WebProcess(serve_line, for_feed=kind) for kind in kinds])
    on_stop_signal(lambda: setattr(dispatcher, "should_exit", True))
    on_ready()
    dispatcher.run()


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=UVICORN["backlog"])
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}:{port}; try another --port. {error}") from None


def allow_most_open_files() -> None:
    """Raise the limit on open files, which is often 1,024, as far as the system allows."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def on_stop_signal(stop: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop())


class Server(uvicorn.Server):
    def __init__(self, jobs: Sequence[Job], on_ready: Callable[[], None]) -> None:
        super().__init__(uvicorn.Config(APPLICATION, **UVICORN))
        self.on_ready = on_ready
        self.stop = threading.Event()
        self.threads = [threading.Thread(target=self.keep_running, args=[job], daemon=True) for job in jobs]

    async def main_loop(self) -> None:
        await asyncio.to_thread(self.on_ready)
        for thread in self.threads:
            thread.start()
        await super().main_loop()
        self.stop.set()
        while any(thread.is_alive() for thread in self.threads) and not self.force_exit:
            await asyncio.sleep(0.05)

    def keep_running(self, job: Job) -> None:
        while not self.stop.is_set():
            try:
                return job(self.stop)
            except Exception:
                logger.exception("A background job failed, and will start again.")
                self.stop.wait(1)
            finally:
                connections.close_all()
        return None

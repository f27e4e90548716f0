"""Runs the web server, and the background jobs that have no process of their own."""

import asyncio
import logging
import signal
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.db import connections

from cutcard.ops import home_folder, workers
from cutcard.web.protocol import HttpProtocol
from rounds.blackjack import mqtt
from settlement.wallets import sender

logger = logging.getLogger("cutcard.server")  # the released name

# A job runs in a thread of its own until the event is set. The web server stops after every job has.
Job = Callable[[threading.Event], None]

EMBEDDED_JOBS: list[Job] = [workers.work_in_threads, workers.run_schedule, mqtt.consume, sender.run]

APPLICATION = "cutcard.asgi:application"
UVICORN: dict[str, Any] = {
    "http": HttpProtocol,
    "h11_max_incomplete_event_size": 64 * 1024,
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
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        port = listener.getsockname()[1]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        if processes > 1:
            listener.close()
            on_ready(url)
            uvicorn.run(APPLICATION, host=host, port=port, workers=processes, **UVICORN)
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


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}:{port}; try another --port. {error}") from None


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

"""Runs a job in a process beside a worker's pool, so that no event ever waits for it."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess

from django.db import connections

from cutcard.ops.metrics import totals

logger = logging.getLogger(__name__)

#: Longer than any wallet's timeout, or an alert's. An audit that is cut short changes nothing.
STOP_WITHIN_S = 15


class ChildProcess:
    def __init__(self, job: Callable[[threading.Event], None], *, does: str) -> None:
        """The job runs until its event is set."""
        self.job, self.does = job, does
        self.worker_pid = os.getpid()
        self.process: BaseProcess | None = None

    def keep_running(self, **_: object) -> None:
        """Start the process, unless it is running."""
        if os.getpid() != self.worker_pid or (self.process and self.process.is_alive()):
            return
        if self.process:
            logger.error("The process that %s has ended, and will start again.", self.does)
        connections.close_all()  # or both processes would use them
        self.process = multiprocessing.get_context("fork").Process(target=self._run)
        self.process.start()

    def _run(self) -> None:
        stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the worker too, which stops this last

        def report_until_orphaned() -> None:
            while os.getppid() == self.worker_pid and not stop.wait(1):
                totals.report()
            stop.set()
            time.sleep(STOP_WITHIN_S)
            os._exit(1)

        threading.Thread(target=report_until_orphaned, daemon=True).start()
        self.job(stop)
        totals.report()


def stop_all(children: list[ChildProcess]) -> None:
    processes = [child.process for child in children if child.process]
    for process in processes:
        process.terminate()
    for process in processes:
        process.join(STOP_WITHIN_S)
        process.kill()

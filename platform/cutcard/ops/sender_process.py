"""Gives each worker a process that sends wallet calls, so that no task ever waits for a wallet."""

import logging
import multiprocessing
import os
import signal
import threading
from multiprocessing.process import BaseProcess

from django.db import connections

from cutcard.ops.metrics import totals
from settlement.wallets import sender

logger = logging.getLogger(__name__)

#: Longer than any wallet's timeout.
STOP_WITHIN_S = 15


class SenderProcess:
    def __init__(self) -> None:
        self.process: BaseProcess | None = None

    def keep_running(self, **_: object) -> None:
        """Start the process, unless it is running."""
        if self.process and self.process.is_alive():
            return
        if self.process:
            logger.error("The process that sends wallet calls has ended, and will start again.")
        connections.close_all()  # or both processes would use them
        self.process = multiprocessing.get_context("fork").Process(target=_send, args=[os.getpid()])
        self.process.start()

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.join(STOP_WITHIN_S)
            self.process.kill()


def _send(worker_pid: int) -> None:
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the worker too, which stops this last

    def report_until_orphaned() -> None:
        while os.getppid() == worker_pid and not stop.wait(1):
            totals.report()
        stop.set()

    threading.Thread(target=report_until_orphaned, daemon=True).start()
    sender.run(stop)
    totals.report()

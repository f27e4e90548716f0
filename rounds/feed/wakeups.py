"""Wakes the workers. A wake-up may be lost: the events stay in the inbox, and the sweep finds them."""

import logging
import os
import threading
import time
from collections.abc import Iterable

from celery import current_app
from django.conf import settings

logger = logging.getLogger("rounds.feed.bell")  # the released name


class WakeupSender:
    """Sends wake-ups from its own thread, so that an unresponsive broker never delays an ack."""

    def __init__(self) -> None:
        self.reset()
        os.register_at_fork(after_in_child=self.reset)  # a forked worker has the lock, but not the thread

    def reset(self) -> None:
        self.waiting: set[int] = set()
        self.changed = threading.Condition()
        self.thread: threading.Thread | None = None

    def wake(self, stream_ids: Iterable[int]) -> None:
        """Ask for these streams to be drained. Returns at once."""
        if not settings.RING_WORKERS:
            return
        with self.changed:
            self.waiting.update(stream_ids)
            self.changed.notify()
            if self.thread is None:
                self.thread = threading.Thread(target=self.send_forever, name="wakeups", daemon=True)
                self.thread.start()

    def send_forever(self) -> None:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self.waiting)
                stream_ids, self.waiting = self.waiting, set()
            try:
                for stream_id in stream_ids:
                    current_app.send_task("cutcard.drain", args=(stream_id,), ignore_result=True)
            except Exception as error:
                logger.warning("Could not wake the workers: %s", error)
                time.sleep(1)


wake_workers = WakeupSender().wake

"""Celery's worker and beat, set up to recover quickly and automatically after an outage."""

import logging
import threading
from typing import Any

import billiard.pool
from celery import beat, signals
from celery.worker import state
from celery.worker.consumer import Consumer
from django.db import close_old_connections
from kombu.transport.virtual import QoS

from cutcard.celery import app
from cutcard.ops import liveness
from cutcard.ops.metrics import totals
from cutcard.ops.sender_process import SenderProcess

logger = logging.getLogger("cutcard.workers")  # the released name

# Tenths of a second that a stopping child waits for its parent to read its last result. The parent does not
# always do so, and billiard would wait half a minute. None of our tasks has a result.
billiard.pool.GUARANTEE_MESSAGE_CONSUMPTION_RETRY_LIMIT = 10
# Prefetched tasks need not be returned at shutdown, because the schedule sends them again. Returning them
# while Redis is unavailable would cost a timeout each, and then write a dump file.
QoS.restore_at_shutdown = False


@signals.task_prerun.connect
def drop_dead_connections(**_: object) -> None:
    close_old_connections()


@signals.task_postrun.connect
def report_alive(**_: object) -> None:
    totals.report()
    liveness.touch()


class QuickReconnectConsumer(Consumer):
    def ensure_connected(self, conn: Any) -> Any:
        """Retry the connection every second. Celery would wait up to 30 seconds, longer than a round."""
        return conn.ensure_connection(
            lambda error, _: logger.warning("The broker is unavailable: %s", error),
            interval_start=1,
            interval_step=0,
            callback=state.maybe_shutdown,
        )


class Scheduler(beat.Scheduler):
    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        try:
            app.send_task(entry.task, ignore_result=True, **entry.options)
        except Exception as error:
            logger.warning("Could not schedule %s: %s", entry.task, error)

    producer: Any = None  # Celery's own would block until the broker is back, and ignore a stop request


WORKER_OPTIONS: dict[str, Any] = {
    "consumer_cls": QuickReconnectConsumer,
    "without_gossip": True,
    "without_heartbeat": True,
    "without_mingle": True,
}


def work_in_processes(concurrency: int) -> int:
    """Run a worker until SIGTERM or Ctrl-C, finish the running tasks, and return an exit status."""
    logging.captureWarnings(True)
    worker = app.Worker(concurrency=concurrency, quiet=True, redirect_stdouts=False, **WORKER_OPTIONS)
    sender = SenderProcess()
    sender.keep_running()
    signals.task_received.connect(sender.keep_running)
    try:
        worker.start()
    finally:
        sender.stop()
    return worker.exitcode or 0


def work_in_threads(stop: threading.Event) -> None:
    """Run the embedded worker until `stop` is set. Its second thread serves tables during an audit."""
    # With a limit on prefetching, Celery's polling loop stalls for seconds whenever it is reached.
    worker = app.WorkController(pool="threads", concurrency=2, prefetch_multiplier=0, **WORKER_OPTIONS)
    thread = threading.Thread(target=worker.start, name="celery")
    thread.start()
    while not stop.wait(1):
        if not thread.is_alive():  # Celery logs what killed it, and raises nothing
            raise RuntimeError("The embedded worker has ended.")
    # Celery's own signal handlers stop a worker in this way. The value is the exit status.
    state.should_stop = 0  # type: ignore[assignment]
    app.send_task("cutcard.sweep")  # the worker checks `should_stop` only between messages
    thread.join()


def run_schedule(stop: threading.Event) -> None:
    scheduler = Scheduler(app)
    while not stop.wait(max(scheduler.tick() or 0, 0)):
        liveness.touch()

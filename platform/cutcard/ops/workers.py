"""Celery's worker and beat, set up to recover quickly and automatically after an outage."""

import logging
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from celery import Celery, beat, signals
from celery.worker import state
from celery.worker.consumer import Consumer
from django.conf import settings
from django.db import close_old_connections
from django.db.backends.signals import connection_created
from kombu.exceptions import OperationalError
from kombu.transport.virtual import QoS

from cutcard.celery import app
from cutcard.ops import liveness
from cutcard.ops.child_process import ChildProcess, stop_all
from cutcard.ops.metrics import totals
from cutcard.ops.postgres import session
from settlement.wallets import sender

logger = logging.getLogger("cutcard.workers")  # the released name

# Prefetched tasks need not be returned at shutdown, because the schedule sends them again. Returning them
# while Redis is unavailable would cost a timeout each, and then write a dump file.
QoS.restore_at_shutdown = False


@signals.worker_process_init.connect
def limit_lock_waits(**_: object) -> None:
    """Give a process for events a short lock timeout. A settlement that waits keeps other wallets locked."""
    connection_created.connect(
        lambda connection, **_: session.set_lock_timeout(connection.connection, seconds=0.5),
        weak=False,
    )


@signals.task_prerun.connect
def drop_dead_connections(**_: object) -> None:
    close_old_connections()


@signals.task_postrun.connect
def report_alive(task: Any = None, **_: object) -> None:
    totals.report()
    if task is None or task.name in settings.EVENT_TASKS:  # a worker that does only chores is not healthy
        liveness.touch()
    else:
        close_old_connections()  # which gives a web server's pool its connection back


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
            app.send_task(
                entry.task, ignore_result=True, headers={"queued_at_s": time.time()}, **entry.options
            )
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
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # the command has run Django's checks
    worker = app.Worker(
        queues=[settings.EVENTS_QUEUE],
        concurrency=concurrency,
        quiet=True,
        redirect_stdouts=False,
        **WORKER_OPTIONS,
    )
    children = [
        ChildProcess(sender.run, does="sends wallet calls"),
        ChildProcess(do_chores, does="does the chores"),
    ]
    for child in children:
        child.keep_running()
        signals.task_received.connect(child.keep_running, dispatch_uid=child.does)
    try:
        worker.start()
    finally:
        stop_all(children)
    return worker.exitcode or 0


def work_in_threads(stop: threading.Event) -> None:
    """Run the embedded worker until `stop` is set."""
    _work_until(stop, [ThreadWorker(app, settings.EVENTS_QUEUE, threads=2), _chores_worker()])


def do_chores(stop: threading.Event) -> None:
    _work_until(stop, [_chores_worker()])


@dataclass
class ThreadWorker:
    """Runs one queue's tasks on threads of this process."""

    app: Celery
    queue: str
    threads: int
    thread: threading.Thread | None = None

    def keep_running(self) -> None:
        if self.thread and self.thread.is_alive():
            return
        if self.thread:  # Celery logs what killed it, and raises nothing
            logger.error("The worker of the queue %s has ended, and will start again.", self.queue)
        worker = self.app.WorkController(
            queues=[self.queue],
            pool="threads",
            concurrency=self.threads,
            prefetch_multiplier=0,  # with a limit, the polling loop stalls for seconds whenever it is reached
            use_eventloop=False,  # a forked process would share its parent's
            **WORKER_OPTIONS,
        )
        self.thread = threading.Thread(target=worker.start, name=self.queue)
        self.thread.start()

    def wait_for_end(self) -> None:
        with suppress(OperationalError):  # the worker checks whether to stop only between messages
            app.send_task("cutcard.sweep", queue=self.queue)
        if self.thread:
            self.thread.join()


def _chores_worker() -> ThreadWorker:
    """Return a worker with a thread for each chore, so that none waits for another."""
    app.loader.import_default_modules()
    own = Celery("chores", set_as_current=False, fixups=[])  # an application reads only one set of queues
    own.config_from_object("django.conf:settings", namespace="CELERY")
    if settings.EMBEDDED:
        own.conf.update(CELERY_BROKER_TRANSPORT_OPTIONS={"polling_interval": 0.1})
    return ThreadWorker(own, settings.CHORES_QUEUE, threads=len(settings.CELERY_BEAT_SCHEDULE))


def _work_until(stop: threading.Event, workers: list[ThreadWorker]) -> None:
    while not stop.is_set():
        for worker in workers:
            worker.keep_running()
        stop.wait(1)
    # Celery's own signal handlers stop a worker in this way. The value is the exit status.
    state.should_stop = 0  # type: ignore[assignment]
    for worker in workers:
        worker.wait_for_end()


def run_schedule(stop: threading.Event) -> None:
    scheduler = Scheduler(app)
    while not stop.wait(max(scheduler.tick() or 0, 0)):
        liveness.touch()

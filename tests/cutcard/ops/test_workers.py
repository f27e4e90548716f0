from unittest.mock import Mock

from django.db import OperationalError

from common import deadlines
from cutcard import pipeline, tasks
from cutcard.ops import workers
from tests.support.servers import wait_for


def test_a_worker_on_threads_that_dies_is_started_again(caplog):
    worker = workers.ThreadWorker(Mock(), "chores", threads=1)
    for _ in range(2):
        worker.keep_running()
        worker.thread.join()
    assert worker.app.WorkController.return_value.start.call_count == 2
    assert caplog.messages == ["The worker of the queue chores has ended, and will start again."]


def test_only_events_and_the_sweep_take_the_events_queue_and_every_task_has_a_time_limit():
    ours = {name: task for name, task in workers.app.tasks.items() if name.startswith("cutcard.")}
    queues = {name: workers.app.amqp.router.route({}, name)["queue"].name for name in ours}
    assert {name for name in ours if queues[name] != "cutcard.chores"} == {"cutcard.drain", "cutcard.sweep"}
    assert queues["cutcard.drain"] == queues["cutcard.sweep"] == "cutcard"
    assert all(task.limit_s for task in ours.values())


def test_a_chore_that_is_running_does_not_take_a_second_thread(monkeypatch):
    work = Mock(side_effect=lambda _: tasks.reprocess())
    monkeypatch.setattr(tasks.reprocessing, "work", work)
    for calls in (1, 2):
        tasks.reprocess()
        assert work.call_count == calls


def test_a_task_is_stopped_at_its_limit(monkeypatch, caplog):
    monkeypatch.setattr(deadlines, "LOOK_EVERY_S", 0.01)
    with tasks._running("cutcard.audit", 0):
        wait_for(lambda: False)
    assert caplog.messages == ["The task cutcard.audit was stopped, because it ran out of time."]


def test_a_task_that_meets_an_outage_logs_one_line(monkeypatch, caplog):
    monkeypatch.setattr(pipeline, "drain", Mock(side_effect=OperationalError("refused\nIs it running?")))
    tasks.drain(1)
    assert caplog.messages == ["The database is unavailable: refused"]

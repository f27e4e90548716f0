import importlib
import threading
from types import SimpleNamespace
from unittest.mock import Mock

import billiard.pool
import pytest
from django.db import OperationalError

from cutcard import pipeline, tasks
from cutcard.ops import workers


def test_an_embedded_worker_that_dies_is_a_failed_job_which_the_server_starts_again(monkeypatch):
    monkeypatch.setattr(workers.app, "WorkController", Mock())
    with pytest.raises(RuntimeError, match="has ended"):
        workers.work_in_threads(threading.Event())


def test_a_task_that_meets_an_outage_logs_one_line(monkeypatch, caplog):
    monkeypatch.setattr(pipeline, "drain", Mock(side_effect=OperationalError("refused\nIs it running?")))
    tasks.drain(1)
    assert caplog.messages == ["The database is unavailable: refused"]


def test_a_stopping_child_soon_gives_up_on_a_parent_that_reads_no_results(monkeypatch):
    importlib.import_module("cutcard.ops.workers")
    slept_s = []
    monkeypatch.setattr(billiard.pool.time, "sleep", slept_s.append)
    child = SimpleNamespace(on_ready_counter=SimpleNamespace(value=0))
    assert not billiard.pool.Worker._ensure_messages_consumed(child, completed=1)
    assert sum(slept_s) == pytest.approx(1)

import queue
import threading

from celery import current_app

from rounds.feed.wakeups import WakeupSender


def test_rings_never_wait_for_a_silent_broker_and_are_merged_meanwhile(settings, monkeypatch):
    settings.RING_WORKERS = True
    sent, broker_answers = queue.Queue(), threading.Event()

    def send_task(name, args, **options):
        sent.put((name, *args))
        broker_answers.wait()

    monkeypatch.setattr(current_app, "send_task", send_task)
    sender = WakeupSender()
    sender.wake([1])
    assert sent.get() == ("cutcard.drain", 1)
    for _ in range(100):
        sender.wake([2])
    broker_answers.set()
    assert sent.get() == ("cutcard.drain", 2)
    sender.wake([3])
    assert sent.get() == ("cutcard.drain", 3)

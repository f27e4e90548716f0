"""Stages a race on PostgreSQL, so that it happens every time."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction

from tests.support.servers import wait_for


def on_its_own_connection(runner):
    try:
        return runner()
    finally:
        connection.close()


def waiting():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()[0]


def race(runners, *, stalled="settlement_slip"):
    """Start each runner once the one before is waiting or done, let them all go, and return their results."""
    with ThreadPoolExecutor(len(runners)) as pool, transaction.atomic():
        connection.cursor().execute(f"LOCK TABLE {stalled} IN EXCLUSIVE MODE")
        started = []
        for runner in runners:
            started.append(pool.submit(on_its_own_connection, runner))
            wait_for(lambda: sum(each.done() for each in started) + waiting() >= len(started))
    return [each.result() for each in started]

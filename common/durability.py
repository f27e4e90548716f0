"""Keeps an ack from running ahead of a synchronous standby.

PostgreSQL shows a commit that its standby lacks if the wait for it was cancelled, or cut short by a restart.
Whoever sent it was told of no success, and sends it again. A failover could still lose it, so the answer to
that duplicate must wait for the standby too. A transaction that writes or locks a row does so as it commits.
"""

from django.db import connection

#: An empty record in the write-ahead log, which makes the commit wait for all that is before it.
#: A standby can write none, and has all that it shows.
MARK = """
SELECT pg_logical_emit_message(true, 'cutcard', '')
WHERE current_setting('synchronous_standby_names') <> '' AND NOT pg_is_in_recovery()
"""


def wait_for_standby() -> None:
    """Make a transaction that has only read wait, as it commits, until the standby has what it read."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(MARK)

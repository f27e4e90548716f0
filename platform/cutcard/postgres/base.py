"""Django's PostgreSQL backend, with a pool that outlives a restart of the server."""

import select
from typing import Any

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    pool: Any

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # The pool's own check costs each request a round trip, and sleeps between dead connections.
        while True:
            connection = super().get_new_connection(conn_params)
            if not self.pool or not hung_up(connection.fileno()):
                return connection
            connection.close()
            self.pool.putconn(connection)

    def is_usable(self) -> bool:
        """Asked before each of a worker's tasks, so it too does without a round trip."""
        return bool(self.connection) and not (self.connection.closed or hung_up(self.connection.fileno()))


def hung_up(socket: int) -> bool:
    """An idle connection has nothing to read, unless the server has said goodbye."""
    poll = select.poll()
    poll.register(socket, select.POLLIN)
    return bool(poll.poll(0))

"""Builds a table's numbered messages during a transaction, and pushes them to players after the commit."""

from datetime import datetime
from typing import Protocol

import msgspec

from common import push
from common.times import iso_time
from rounds import public_state
from rounds.models import Round, Stream
from rounds.public_state import Shown
from rounds.table_kinds import TableKind
from tables.models import Table


class StreamState(Protocol):
    """The state that the messages describe. It changes during the transaction."""

    stream: Stream
    table: Table | None
    paused: bool
    now: datetime


class PushQueue:
    """Queues a table's messages to its players.

    Each message increases the table's `version`, and `finish` sets its `shown`. The caller saves both.
    """

    def __init__(self, state: StreamState) -> None:
        self._state = state
        self._shown = public_state.last_shown(state.table) if state.table else None
        self._queued: list[push.Message] = []
        self._afterwards: list[push.Batches] = []

    def announce(self, type_: str, about: Round | None = None, **extra: object) -> None:
        """Queue a message with whatever has changed since the last one."""
        if not (table := self._lobby_table()):
            return
        older = about is not None and about != self._state.stream.round
        if about and older and about.table_id != table.pk:
            return
        before, after = self._shown, self._current(table)
        if before is None or type_ == "table.state":
            self._queue_state(table, after)
            return
        if after.offer != before.offer:
            # Only `table.state` has its limits converted to each player's currency as it is sent.
            self._queue_state(table, msgspec.structs.replace(before, offer=after.offer))
        changed = {
            name: value
            for name, value in msgspec.structs.asdict(after).items()
            if name != "offer" and value != getattr(before, name)
        }
        data = changed | extra | {"version": table.version + 1, "server_time": iso_time(self._state.now)}
        older_round = {"round": public_state.round_view(about)} if about and older else {}
        self._queue(table, type_, after, data=data, **older_round)

    def then_push(self, batches: push.Batches) -> None:
        """Queue messages for single players, to follow the table's own."""
        self._afterwards.append(batches)

    def start_over(self) -> None:
        """Make the next message a whole `table.state`."""
        self._shown = None

    def leave_lobby(self, table: Table) -> None:
        """Tell players that the table has closed."""
        if self._shown:
            self._queue_state(table, msgspec.structs.replace(self._shown, status="closed"))
        table.shown = ""
        self.start_over()

    def finish(self) -> None:
        """Announce any change that is left, and push every message once the transaction commits."""
        if table := self._lobby_table():
            if self._current(table) != self._shown:
                self.announce("table.state")
            table.shown = msgspec.json.encode(self._shown).decode()
        if self._queued:
            push.after_commit(lambda: [self._queued])
        for batches in self._afterwards:
            push.after_commit(batches)

    def _lobby_table(self) -> Table | None:
        table = self._state.table
        return table if table and TableKind.of(table.game) is TableKind.ONLINE_BETS else None

    def _current(self, table: Table) -> Shown:
        return public_state.show(table, self._state.stream, paused=self._state.paused, now=self._state.now)

    def _queue_state(self, table: Table, shown: Shown) -> None:
        view = public_state.table_view(table, shown, self._state.now)
        view.version += 1
        self._queue(table, "table.state", shown, data=view)

    def _queue(self, table: Table, type_: str, shown: Shown, **body: object) -> None:
        self._shown = shown
        table.version += 1
        message = {"type": type_, "table": table.code, "version": table.version, **body}
        self._queued.append((f"table:{table.code}", msgspec.json.encode(message)))

"""Plays an event log through the real inbox and worker, on a database that is thrown away afterwards.

Each event arrives at its own `ts`, at a bound table where nobody bets.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from common.errors import Refusal
from common.json_files import BadDocument, Document
from cutcard import pipeline
from rounds import binding, table_settings
from rounds.feed import discovery, framing, inbox, schema
from rounds.feed.acks import Ack, Fault
from rounds.feed.parsing import read
from rounds.games import GAMES
from rounds.models import Notice
from tables.models import Source
from tables.staff_log import Act

#: The simulated clock stays between these times, so that date arithmetic cannot overflow.
EARLIEST, LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
HARMLESS_NOTICES = {"CORRECTION_APPLIED"}


@dataclass
class CheckedEvent:
    line: int
    ack: Ack
    type: str = ""
    notices: list[Fault] = field(default_factory=list)

    @property
    def is_error(self) -> bool:
        return bool(self.ack.error) or any(notice.code not in HARMLESS_NOTICES for notice in self.notices)


class LogCheck:
    def __init__(self, changes: Mapping[str, str]) -> None:
        """Check the setting changes, and keep for each game those that its tables have. Raises BadSetting."""
        names = {game: table_settings.flatten(table_settings.defaults(game)) for game in GAMES}
        self.changes = {
            game: {name: value for name, value in changes.items() if name in names[game]} for game in GAMES
        }
        for name in changes:
            if not any(name in each for each in names.values()):
                raise table_settings.BadSetting(name, "no game's tables have such a setting")
        for game in GAMES:
            table_settings.revise(table_settings.defaults(game), self.changes[game])
        self.now = EARLIEST
        self.bound: set[str] = set()

    def play(self, documents: Iterable[Document]) -> list[CheckedEvent]:
        self.source = Source.objects.create(name="Rehearsal")
        results = [result for document in documents if (result := self._send(*document))]
        for stream_id in self.source.source_tables.values_list("pk", flat=True):
            while pipeline.step(stream_id, limit=pipeline.EVENTS_PER_STEP, now=self.now):
                pass
        stored = {(each.ack.table, each.ack.seq): each for each in results if each.ack.status == "accepted"}
        notices = Notice.objects.filter(source_table__source=self.source).order_by("pk")
        for table, seq, code, message in notices.values_list("source_table__name", "seq", "code", "message"):
            stored[table, seq].notices.append(Fault(code, message))
        return results

    def _send(self, line: int, body: bytes | BadDocument) -> CheckedEvent | None:
        """Send one event to the inbox and return its result, or None for a heartbeat.

        A log of the socket has heartbeats among its events.
        """
        try:
            if isinstance(body, BadDocument):
                raise Refusal("INVALID_JSON", str(body))
            frame = framing.frame(body)
            if frame.is_heartbeat:
                return None
            if event := read(frame).event:
                self.now = min(max(event.sent_at, EARLIEST), LATEST)
            if isinstance(event, schema.TableEvent) and event.table not in self.bound:
                self._bind(event.table, event.game)
            [ack] = inbox.receive(self.source, [frame], now=self.now)
        except Refusal as refusal:
            return CheckedEvent(line, Ack(None, None, "rejected", 0, Fault(refusal.code, refusal.detail)))
        name = frame.value.get("type") if isinstance(frame.value, dict) else None
        return CheckedEvent(line, ack, name if isinstance(name, str) and name in schema.EVENT_TYPES else "")

    def _bind(self, name: str, game: str) -> None:
        discovery.discover(self.source, [name], now=EARLIEST)
        self.source.source_tables.filter(name=name).update(game=game)
        source_table = self.source.source_tables.get(name=name)
        code = name if name.strip(".") else f"table-{source_table.pk}"  # a code cannot be only dots
        binding.bind(source_table, code=code, act=Act(None, EARLIEST), changes=self.changes[game])
        self.bound.add(name)

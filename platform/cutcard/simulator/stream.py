"""The studio's side of one stream: it numbers events, chooses what to send and handles acks. No I/O."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from cutcard.simulator.steps import Delivery, Event, Step

#: How many acked events are kept, for a server that is restored from a backup and asks for them again.
KEPT = 1000
PHASE_AFTER = {
    "round.open": "betting",
    "round.close": "closed",
    "card": "closed",
    "round.result": "result",
    "round.cancel": "idle",
    "shoe.start": "idle",
    "shoe.end": "idle",
}


class FeedError(Exception):
    """An error that a retry will not fix. The message is one line, for a person."""


class AckError(msgspec.Struct, frozen=True):
    code: str
    message: str = ""


class Ack(msgspec.Struct, frozen=True, rename="camel"):
    table: str
    seq: int
    status: str
    last_seq: int
    error: AckError | None = None


@dataclass
class TableState:
    """The table's state after the events so far, as a snapshot reports it."""

    status: str = "open"
    phase: str = "idle"
    #: The shoe, round and roundKey, as far as there are any.
    place: Event = field(default_factory=dict)
    closes_at: str | None = None
    history: dict[int, object] = field(default_factory=dict)

    def follow(self, event: Event) -> None:
        self.phase = PHASE_AFTER.get(event["type"], self.phase)
        match event["type"]:
            case "table.status":
                self.status = event["data"]["status"]
            case "shoe.start":
                self.place, self.history = {"shoe": event["shoe"]}, {}
            case "round.open":
                self.place = {key: event[key] for key in ("shoe", "round", "roundKey")}
                self.closes_at = event["data"]["closesAt"]
            case "round.result" | "round.correct":
                self.history[event["round"]] = event["data"]["result"]
            case "round.cancel":
                self.history.pop(event["round"], None)

    def snapshot(self) -> Event:
        history = [{"round": number, "result": result} for number, result in sorted(self.history.items())]
        countdown = {"closesAt": self.closes_at} if self.phase == "betting" else {}
        table = {"status": self.status, "phase": self.phase, **self.place, **countdown}
        return {**table, "history": history, "gap": True}


@dataclass
class Unacked:
    event: Event
    delivery: Delivery = Delivery.ONCE


class Stream:
    def __init__(self, *, table: str, game: str, last_seq: int = 0) -> None:
        self.envelope = {"table": table, "game": game}
        self.seq = last_seq
        self.unacked: deque[Unacked] = deque()
        self._acked: deque[Event] = deque(maxlen=KEPT)
        self._state = TableState()

    def add(self, step: Step, now: datetime) -> None:
        self.seq += 1
        self.unacked.append(Unacked(step.event(seq=self.seq, prev=self.seq - 1, now=now), step.delivery))

    def outgoing(self) -> list[Event]:
        """Return the events to send now. The result stays the same until some of them are acked."""
        events: list[Event] = []
        gap = False
        for each in self.unacked:
            if each.delivery in (Delivery.WHEN_ASKED, Delivery.NEVER):
                gap = True
                continue
            events += [each.event] * (2 if each.delivery is Delivery.TWICE else 1)
            if gap:  # whatever followed would be refused too
                break
        return events

    def acknowledge(self, acks: Iterable[Ack]) -> None:
        """Process this table's acks from one request, in order."""
        for ack in acks:
            code = ack.error.code if ack.error else None
            if code == "SEQUENCE_CONFLICT":
                raise FeedError(f"Something else is sending events for table {ack.table}.")
            if code == "SEQUENCE_GAP":
                self._close_gap(ack.last_seq)
                return
            while self.unacked and self.unacked[0].event["seq"] <= ack.seq:
                self._acked.append(self.unacked.popleft().event)
                self._state.follow(self._acked[-1])

    def abandon_round(self, now: datetime) -> None:
        """Cancel a round still in play, so that its stakes are refunded. Call it once all is acked."""
        if self._state.phase in ("betting", "closed"):
            envelope = self.envelope | self._state.place
            self.add(Step(0, "round.cancel", {"reason": "table_closed"}, envelope), now)

    def _close_gap(self, last_seq: int) -> None:
        head = self.unacked[0]
        missed = [event for event in self._acked if event["seq"] > last_seq]
        if head.delivery is Delivery.NEVER or [*missed, head.event][0]["prev"] != last_seq:
            self._send_snapshot()
            return
        head.delivery = Delivery.ONCE
        for _ in missed:
            self.unacked.appendleft(Unacked(self._acked.pop()))

    def _send_snapshot(self) -> None:
        """Queue a snapshot before the waiting events.

        Those can be renumbered, because the server stores nothing after a gap.
        """
        while self.unacked[0].delivery is Delivery.NEVER:
            self._state.follow(self.unacked.popleft().event)
        following = self.unacked[0].event
        place = {key: following[key] for key in ("v", "seq", "prev", "ts")}
        snapshot = {**place, **self.envelope, "type": "table.snapshot", "data": self._state.snapshot()}
        for each in self.unacked:
            each.event = each.event | {"seq": each.event["seq"] + 1, "prev": each.event["seq"]}
        self.seq += 1
        self.unacked.appendleft(Unacked(snapshot))
        self._acked.clear()

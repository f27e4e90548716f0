"""One thing that happens at a simulated table, before it has a time or a place in the stream."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Any

from common.times import iso_time

#: A feed event, as JSON.
Event = dict[str, Any]


class Delivery(Enum):
    ONCE = auto()
    TWICE = auto()
    #: Left out until the server reports the gap.
    WHEN_ASKED = auto()
    #: Uses a seq but is never sent, so only a snapshot can close the gap.
    NEVER = auto()


@dataclass(frozen=True)
class Step:
    #: Seconds after the step before.
    wait: float
    type: str
    data: Mapping[str, object]
    #: The envelope's fields that do not depend on when the step is sent: table, game, shoe and so on.
    envelope: Mapping[str, object] = field(default_factory=dict)
    #: Seconds from this step to its `closesAt`.
    closes_in: float | None = None
    delivery: Delivery = Delivery.ONCE

    def event(self, *, seq: int, prev: int, now: datetime) -> Event:
        data = dict(self.data)
        if self.closes_in is not None:
            data["closesAt"] = iso_time(now + timedelta(seconds=self.closes_in))
        head = {"v": 1, "type": self.type, "seq": seq, "prev": prev, "ts": iso_time(now)}
        return {**head, **self.envelope, "data": data}

"""A simulated blackjack camera, which posts each round to a server over HTTP once the table is cleared."""

import json
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, islice, repeat
from threading import Event as Flag
from typing import Any
from uuid import uuid4

import msgspec

from cutcard.simulator.blackjack_table import BlackjackTable, Fault
from cutcard.simulator.feed_client import FeedClient
from cutcard.simulator.stream import AckError

ROUND_SECONDS = 30.0
FAULT_RATE = 0.15


class Ack(msgspec.Struct, frozen=True):
    status: str
    error: AckError | None = None


@dataclass
class Camera:
    table: str
    seed: int | None = None
    #: None means no limit.
    rounds: int | None = None
    pace: float = 1.0
    faults: bool = False
    #: The first rounds, which are sent without waiting. Each item is that round's fault, or None.
    head_start: Sequence[Fault | None] = (None,)

    def messages(self) -> Iterator[tuple[dict[str, Any], float]]:
        """Yield each message, with the seconds until the next."""
        seed = f"{secrets.token_hex() if self.seed is None else self.seed} {self.table}"
        table = BlackjackTable(seed, fault_rate=FAULT_RATE if self.faults else 0)
        for number, fault in enumerate(islice(chain(self.head_start, repeat(None)), self.rounds), start=1):
            # A seed repeats the cards. A repeated id would be a conflict, so each id is new.
            message = json.loads(table.play(now=datetime.now(UTC), fault=fault)) | {"id": str(uuid4())}
            yield message, ROUND_SECONDS * self.pace if len(self.head_start) <= number != self.rounds else 0


def send_rounds(
    feed: FeedClient, cameras: Sequence[Camera], stop: Flag, on_ack: Callable[[Ack], None] = lambda ack: None
) -> None:
    """Post the cameras' rounds until they end or `stop` is set. Raises FeedError as `FeedClient.run` does."""
    messages = {camera.table: camera.messages() for camera in cameras}
    due = dict.fromkeys(messages, time.monotonic())
    with feed.connect() as client:
        feed.streams(client)
        while due:
            table = min(due, key=due.__getitem__)
            if stop.wait(due.pop(table) - time.monotonic()):
                return
            for message, seconds in islice(messages[table], 1):
                if ack := feed.post_with_retries(client, f"blackjack/{table}", Ack, message, stop):
                    on_ack(ack)
                due[table] = time.monotonic() + seconds

"""Publishes messages to players' sockets. The platform supplies the bus, named by `settings.LIVE_BUS`."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Protocol, cast

from django.conf import settings
from django.db import transaction

#: A topic, and the JSON for its subscribers.
Message = tuple[str, bytes]
Batches = Callable[[], Iterable[Sequence[Message]]]


class Bus(Protocol):
    def publish(self, messages: Sequence[Message]) -> None: ...

    def listening(self, player_ids: Iterable[int]) -> set[int]: ...


def bus() -> Bus:
    return cast(Bus, import_module(settings.LIVE_BUS))


def after_commit(batches: Batches) -> None:
    """Build and publish batches of messages once the transaction has committed.

    If that fails, only these messages are lost.
    """

    def publish() -> None:
        for batch in batches():
            bus().publish(batch)

    transaction.on_commit(publish, robust=True)

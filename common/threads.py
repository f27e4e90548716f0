"""How code on an event loop gets its database work done."""

from collections.abc import Awaitable, Callable
from typing import Protocol, TypeVar

from django.db import close_old_connections

T = TypeVar("T")


class InThread(Protocol):
    """Runs a function on a thread that may use the database, and gives its result."""

    def __call__(self, work: Callable[[], T], /) -> Awaitable[T]: ...


def with_connection(work: Callable[[], T]) -> T:
    """Run work as a request is run: replace a dead connection first, and return it to its pool afterwards."""
    close_old_connections()
    try:
        return work()
    finally:
        close_old_connections()

"""The feed's replies to a source: acks, notices and the status of its streams."""

from typing import Any, Literal

from msgspec import Struct, to_builtins

from common.phrases import HasMessage, columns


class Fault(HasMessage, omit_defaults=True):
    code: str
    message: str
    path: str | None = None

    def as_stored(self) -> dict[str, Any]:
        """Return the JSON of a row's `error`: the fault as it is sent, and its message's code and values."""
        return {**to_builtins(self), **columns("message", self.text)}


class Ack(Struct, rename="camel", omit_defaults=True):
    """The reply to one event. `table` and `seq` are null if they could not be read from the event."""

    table: str | None
    seq: int | None
    status: Literal["accepted", "ignored", "duplicate", "rejected"]
    last_seq: int
    error: Fault | None = None
    #: The event was understood, but is not written as the protocol asks.
    warning: Fault | None = None


class NoticeView(Struct):
    id: int
    table: str
    seq: int
    code: str
    message: str


class StreamView(Struct, rename="camel"):
    table: str
    last_seq: int
    bound: bool
    notices: list[NoticeView]

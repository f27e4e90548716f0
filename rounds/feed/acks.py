"""The feed's replies to a source: acks, notices and the status of its streams."""

from typing import Literal

from msgspec import Struct


class Fault(Struct, omit_defaults=True):
    code: str
    message: str
    path: str | None = None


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

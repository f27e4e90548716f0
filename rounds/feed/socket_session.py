"""The protocol of the feed's WebSocket. `cutcard.web.feed_socket` handles the socket itself."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import chain

import msgspec

from common.errors import Refusal
from rounds.feed import framing, inbox, outlines
from rounds.feed.framing import Frame
from rounds.feed.http import answer_heartbeat, authenticate_source
from rounds.feed.stream_status import notice_views, streams
from rounds.models import Notice
from tables import sources
from tables.models import Source

Reply = dict[str, object]

#: A notice is dated when its transaction begins, and can be seen only once that has ended.
LONGEST_TRANSACTION = timedelta(seconds=30)


class SocketSession:
    """The state of one source's connection.

    Each method raises a Refusal if the connection must close, for example when the token is revoked.
    """

    def __init__(self, token: str, now: datetime) -> None:
        self.token = token
        source = authenticate_source(token, now)
        inbox.note_heard(source, now=now)
        known = streams(source)
        self.source_id = source.pk
        self.greeting = {"type": "streams", "streams": known}
        #: The newest notice sent, for each table: ids are committed in order only within one stream.
        self.last_sent = {stream.table: notice.id for stream in known for notice in stream.notices}
        self.checked_at = now

    def answer(self, messages: Sequence[bytes], now: datetime) -> list[Reply]:
        """Return the replies to messages that arrived together, in order. Their events share transactions."""
        source = authenticate_source(self.token, now)
        replies: list[Reply] = []
        waiting: list[list[Frame]] = []
        for body in messages:
            message = _read(body)
            if isinstance(message, list) and sum(map(len, waiting)) + len(message) <= framing.MAX_EVENTS:
                waiting.append(message)
                continue
            replies += _acks(source, waiting, now)
            waiting = [message] if isinstance(message, list) else []
            if isinstance(message, Refusal):
                inbox.weigh_refused(source, outlines.of_body(body), message, now=now)
                replies.append(error(message))
            elif isinstance(message, Frame):
                replies.append(_heartbeat(source, message, now))
        return [*replies, *_acks(source, waiting, now)]

    def new_notices(self, now: datetime) -> list[Reply]:
        """Return a message for each notice that has not been sent on this connection yet."""
        source = sources.authenticate(self.token, now)
        recent = Notice.objects.filter(
            source_table__source=source, created_at__gte=self.checked_at - LONGEST_TRANSACTION
        )
        notices = [each for each in notice_views(recent) if each.id > self.last_sent.get(each.table, 0)]
        self.last_sent |= {notice.table: notice.id for notice in notices}
        self.checked_at = now
        return [{"type": "notice", **msgspec.to_builtins(notice)} for notice in notices]


def error(refusal: Refusal) -> Reply:
    return {"type": "error", "code": refusal.code, "detail": refusal.detail}


def _read(message: bytes) -> list[Frame] | Frame | Refusal:
    """Parse a message into a list of events, a heartbeat, or a Refusal that says why it is neither."""
    try:
        frames = framing.split(message)
    except Refusal as refusal:
        return refusal
    return frames[0] if len(frames) == 1 and frames[0].is_heartbeat else frames


def _acks(source: Source, messages: list[list[Frame]], now: datetime) -> Iterator[Reply]:
    try:
        acks = inbox.receive(source, list(chain(*messages)), now=now) if messages else []
    except Refusal as refusal:
        # Only the message that caused the refusal should fail, so each is tried separately.
        if len(messages) == 1:
            yield error(refusal)
        else:
            yield from chain.from_iterable(_acks(source, [frames], now) for frames in messages)
    else:
        yield from ({"type": "ack", **msgspec.to_builtins(ack)} for ack in acks)


def _heartbeat(source: Source, frame: Frame, now: datetime) -> Reply:
    try:
        answer = answer_heartbeat(source, frame.value, now)
    except Refusal as refusal:
        return error(refusal)
    source.refresh_from_db()  # the events that follow are stored with the new skew
    return {"type": "heartbeat", **answer}

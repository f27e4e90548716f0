"""The outcomes that a source's broker has not acked yet, and which of them to publish next.

In MQTT 3.1.1 a broker can refuse a message, such as one that is too large, only by disconnecting. So the
outcomes that were unacked at a disconnection are sent again one at a time, and one that keeps causing
disconnections is set aside. So is one that an MQTT 5 broker refuses in its ack.
"""

from collections import Counter, deque
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from common.phrases import Text, number
from rounds.blackjack import phrases
from rounds.models import BlackjackOutcome
from tables import incidents
from tables.models import Source

MAX_UNACKED = 200
MAX_DISCONNECTS = 3
RETRY_EVERY = timedelta(minutes=5)


class Outbox:
    def __init__(self, source: Source) -> None:
        self.source = source
        #: By outcome id, how many times the broker disconnected while it was unacked.
        self.hang_ups: Counter[int] = Counter()
        #: These are retried one at a time, and only when nothing else waits, so that they delay no others.
        self.set_aside: deque[int] = deque()
        self.retry_at = datetime.min.replace(tzinfo=UTC)

    def next(self, unacked: Collection[int], *, now: datetime) -> list[tuple[int, str, str]]:
        """Return the outcomes to publish now, each as (id, table, body)."""
        if any(pk in self.hang_ups for pk in unacked):
            return []
        due = BlackjackOutcome.objects.filter(due=True, round__source_table__source=self.source)
        rows = due.order_by("pk").values_list("pk", "round__source_table__name", "body")
        if outcomes := list(rows.exclude(pk__in=[*unacked, *self.set_aside])[: MAX_UNACKED - len(unacked)]):
            return outcomes[:1] if outcomes[0][0] in self.hang_ups else outcomes
        if self.set_aside and not unacked and now >= self.retry_at:
            return list(rows.filter(pk=self.set_aside.popleft()))
        return []

    def note_acked(self, acked: Collection[int], *, now: datetime) -> None:
        BlackjackOutcome.objects.filter(pk__in=acked).update(due=False, published_at=now)
        for pk in acked:
            del self.hang_ups[pk]

    def note_disconnect(self, unacked: Collection[int], *, now: datetime) -> None:
        self.hang_ups.update(unacked)
        match list(unacked):
            case [pk] if self.hang_ups[pk] >= MAX_DISCONNECTS:
                self.note_refused(pk, phrases.HANGS_UP_ON(), now=now)

    def note_refused(self, pk: int, how: Text, *, now: datetime) -> None:
        """Set an outcome aside and report it. `how` is what the broker does to it, as a verb."""
        self.set_aside.append(pk)
        self.retry_at = now + RETRY_EVERY
        outcome = BlackjackOutcome.objects.get(pk=pk)
        text = phrases.OUTCOME_REFUSED(
            how=how, round=outcome.round.uuid, bytes=number(len(outcome.body.encode()))
        )
        incidents.report("OUTCOME_REFUSED", text, about=outcome.round.source_table, now=now)

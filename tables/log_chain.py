"""The staff log's hash chain, by which an edited, removed or inserted entry shows.

An entry's own transaction stores its digest, in a link that has no position yet. The link joins the chain
after the commit. So the chain's lock is never held together with another, and nobody waits for it.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import Any, NamedTuple, Self

from django.db import transaction
from django.db.models import QuerySet

from common import locks
from common.phrases import Text
from tables import phrases
from tables.models import StaffAction, StaffLogLink

#: What an entry's digest covers. Stored digests and kept heads depend on it, so it never changes.
COLUMNS = (
    *("id", "by_id", "at", "action", "target_type", "target_id", "target", "target_phrase"),
    *("reason", "reason_phrase", "before", "after"),
)
BATCH_SIZE = 500


class Head(NamedTuple):
    """The end of the chain at some moment. Its digest depends on every entry up to there."""

    position: int = 0
    digest: str = "0" * 64

    def __str__(self) -> str:
        return f"{self.position}:{self.digest}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := re.fullmatch("([0-9]{1,18}):([0-9a-f]{64})", text.strip().lower())):
            raise ValueError("A head is a number, a colon and 64 hex digits, as `cutcard audit` prints it.")
        return cls(int(found[1]), found[2])

    def after(self, entry_digest: str) -> "Head":
        return Head(self.position + 1, hashlib.sha256(f"{self}:{entry_digest}".encode()).hexdigest())


START = Head()


def digest_of(entry: dict[str, Any]) -> str:
    """Return the digest of an entry's `COLUMNS`, as the database gives them back."""
    values = entry | {"at": entry["at"].astimezone(UTC).isoformat(timespec="microseconds")}
    return hashlib.sha256(json.dumps(values, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def add(entry: StaffAction) -> None:
    """Give a new entry its link. Call it in the entry's transaction."""
    StaffLogLink.objects.create(entry=entry, entry_digest=_digests([entry.pk])[entry.pk])
    transaction.on_commit(extend, robust=True)  # if it fails, the next entry or the hourly audit makes up


def extend() -> None:
    """Put the waiting links on the chain. If another process is doing so, leave them to it."""
    waiting = StaffLogLink.objects.filter(position=None).order_by("pk")
    while waiting.exists():  # asked again after each commit, for those that were left to this process
        with transaction.atomic():
            if not locks.staff_log():
                return
            end = head()
            for pk, entry_digest in waiting.values_list("pk", "entry_digest")[:BATCH_SIZE]:
                end = end.after(entry_digest)
                StaffLogLink.objects.filter(pk=pk).update(position=end.position, digest=end.digest)


def head() -> Head:
    return Head(*_chain().values_list("position", "digest").last() or ())


def differences() -> Iterator[Text]:
    """Check the whole log against its chain, and yield each difference. It writes nothing."""
    yield from _changed(list(StaffLogLink.objects.filter(position=None)))
    end = START
    links = list(_chain()[:BATCH_SIZE])
    while links:
        yield from _changed(links)
        for link in links:
            expected, end = end.after(link.entry_digest), Head(link.position or 0, link.digest)
            if end != expected:
                yield phrases.LOG_CHAIN_BROKEN(entry=link.pk)
        links = list(_chain().filter(position__gt=end.position)[:BATCH_SIZE])
    for pk in StaffAction.objects.filter(link=None).order_by("pk").values_list("pk", flat=True):
        yield phrases.LOG_ENTRY_INSERTED(entry=pk)


def differences_from(kept: Head) -> Iterator[Text]:
    """Yield a difference unless the chain passes through a head that was kept elsewhere."""
    if kept != START and not _chain().filter(position=kept.position, digest=kept.digest).exists():
        yield phrases.LOG_HEAD_MISSING(head=str(kept))


def _chain() -> QuerySet[StaffLogLink]:
    return StaffLogLink.objects.filter(position__isnull=False).order_by("position")


def _changed(links: Sequence[StaffLogLink]) -> Iterator[Text]:
    digests = _digests([link.pk for link in links])
    for link in links:
        if link.pk not in digests:
            yield phrases.LOG_ENTRY_REMOVED(entry=link.pk)
        elif digests[link.pk] != link.entry_digest:
            yield phrases.LOG_ENTRY_EDITED(entry=link.pk)


def _digests(ids: list[int]) -> dict[int, str]:
    return {each["id"]: digest_of(each) for each in StaffAction.objects.filter(pk__in=ids).values(*COLUMNS)}

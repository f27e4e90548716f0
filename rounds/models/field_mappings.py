"""The versions of a source's field mapping, and the runs that read its stored messages again."""

from functools import lru_cache

import msgspec
from django.conf import settings
from django.db import models
from django.db.models import Q

from rounds.blackjack.field_mapping import NO_MAPPING, FieldMapping
from tables.models import Source


class MappingVersion(models.Model):
    """A source's field mapping as it was saved once. The newest is in force."""

    source = models.ForeignKey(Source, models.PROTECT, related_name="mapping_versions")
    body = models.TextField(help_text="The JSON that `cutcard blackjack --mapping` reads.")
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Field mapping {self.pk}"

    @classmethod
    def in_force(cls, source_id: int) -> "MappingVersion | None":
        return cls.objects.filter(source=source_id).order_by("pk").last()


def mapping_of(version: MappingVersion | None) -> FieldMapping:
    return _load(version.body) if version else NO_MAPPING


@lru_cache(maxsize=64)
def _load(body: str) -> FieldMapping:
    return msgspec.json.decode(body, type=FieldMapping)


class Reprocessing(models.Model):
    """One run over a source's stored messages. The unfinished rows are the workers' queue."""

    source = models.ForeignKey(Source, models.PROTECT, related_name="reprocessings")
    mapping = models.ForeignKey(MappingVersion, models.PROTECT, null=True, related_name="+", db_index=False)
    by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    reason = models.TextField(blank=True)
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    #: The ids of the last message that it has read, and of the last that it will.
    position = models.BigIntegerField()
    last = models.BigIntegerField()
    total = models.PositiveIntegerField()

    recovered = models.PositiveIntegerField(default=0, help_text="Rejected messages that could be read.")
    revised = models.PositiveIntegerField(default=0, help_text="Rounds that are read differently now.")
    unchanged = models.PositiveIntegerField(default=0)
    unreadable = models.PositiveIntegerField(default=0, help_text="Messages that this mapping cannot read.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["source"], condition=Q(finished_at=None), name="one_reprocessing_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return f"Reprocessing {self.pk}"

    @property
    def done(self) -> int:
        return self.recovered + self.revised + self.unchanged + self.unreadable

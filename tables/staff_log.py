from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils import translation

from common.phrases import columns, name_of
from tables import log_chain
from tables.models import StaffAction
from tables.staff_actions import Action


@dataclass(frozen=True)
class Act:
    """Who is doing something, when and why. Every staff operation takes one, and logs with it."""

    by: User | None
    now: datetime
    reason: str = ""

    @transaction.atomic(savepoint=False)
    def log(
        self,
        action: Action,
        target: Model,
        *,
        before: Mapping[str, object] | None = None,
        after: Mapping[str, object] | None = None,
        name: str = "",
    ) -> None:
        """Write an entry. It names its target in English, whatever the language of the person who acts."""
        with translation.override(None):
            name = name or name_of(target)
        entry = StaffAction.objects.create(
            by=self.by,
            at=self.now,
            **columns("reason", self.reason),
            action=action,
            target_type=target._meta.label_lower,
            target_id=str(target.pk),
            **columns("target", name if len(name) <= 255 else name[:255]),
            before=before or {},
            after=after or {},
        )
        log_chain.add(entry)


def logged_about(row: Model) -> QuerySet[StaffAction]:
    """Return the staff log's entries about a row, newest first."""
    done = StaffAction.objects.filter(target_type=row._meta.label_lower, target_id=str(row.pk))
    return done.select_related("by").order_by("-pk")

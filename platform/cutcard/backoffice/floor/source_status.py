"""A source's status, for its page and its line in the list."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from cutcard.backoffice.floor.board_state import Row, Severity, Trouble, trouble_of
from tables import source_health
from tables.conditions import Condition
from tables.models import Source


@dataclass
class SourceStatus:
    source: Source
    #: Every source, and the rows of this one's streams.
    sources: list[Source]
    rows: list[Row]
    now: datetime

    @cached_property
    def conditions(self) -> list[Condition]:
        own = source_health.conditions(self.source, self.sources, self.now)
        of_tables = (each for row in self.rows for each in row.conditions if each.about == self.source)
        return list(dict.fromkeys([*own, *of_tables]))

    @property
    def last_heard_at(self) -> datetime | None:
        """Return when anything last came from it. `heard_at` knows only of sources with heartbeats."""
        times = [self.source.heard_at, *(row.stream.source_table.inbox.last_event_at for row in self.rows)]
        return max(filter(None, times), default=None)

    @property
    def broker(self) -> Trouble:
        if self.source.retired_at:
            return Trouble(Severity.RESTING, _("Not read"))
        condition = source_health.broker(self.source, self.now)
        return trouble_of(condition) if condition else Trouble(Severity.FINE, _("Broker connected"))

    @property
    def badges(self) -> list[Trouble]:
        """Return what is wrong with it, or else how it is known to be well."""
        source = self.source
        if source.retired_at:
            return [Trouble(Severity.RESTING, pgettext("source", "Retired"))]
        found = [trouble_of(each) for each in self.conditions]
        bound = [row for row in self.rows if row.table]
        if stopped := sum(any(each.about != source for each in row.conditions) for row in bound):
            words = ngettext("%(count)s table stopped", "%(count)s tables stopped", stopped)
            found.append(Trouble(Severity.FAULT, words % {"count": stopped}))
        if hasattr(source, "pause") or any(p.table_id is None for row in bound for p in row.pauses):
            found.append(Trouble(Severity.RESTING, _("Paused")))
        if found:
            return found
        if source.is_silent(self.now):
            return [Trouble(Severity.RESTING, _("Silent"))]
        if source.heard_at:
            return [Trouble(Severity.FINE, _("Connected"))]
        return [self.broker if source.mqtt_url else Trouble(Severity.RESTING, _("No heartbeats"))]

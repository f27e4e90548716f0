"""Reports what happens on a stream: to admins as incidents, to the source as notices, and to the log."""

import logging
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction

from common.phrases import Text
from rounds.models import Notice, Round
from tables import incidents
from tables.models import Incident, SourceTable

logger = logging.getLogger("rounds.desk")  # the released name


@dataclass(frozen=True)
class StreamReporter:
    source_table: SourceTable
    now: datetime

    def incident(self, code: str, message: Text) -> Incident | None:
        """Tell the admins."""
        return incidents.report(code, message, about=self.source_table, now=self.now)

    def notice(self, seq: int, code: str, message: str) -> None:
        """Tell the source, about its event `seq`. No page shows a notice, so it is only in English."""
        Notice.objects.create(
            source_table=self.source_table, seq=seq, code=code, message=message, created_at=self.now
        )

    def fault(self, seq: int, code: str, message: Text) -> None:
        """Tell both the admins and the source."""
        self.incident(code, message)
        self.notice(seq, code, message)

    def log(self, message: str, round_: Round) -> None:
        """Log a line after the commit. The message must name no card."""
        about = {
            "source": self.source_table.source.name,
            "table": self.source_table.name,
            "round": round_.pk,
            "key": round_.key,
            "rev": round_.rev,
        }
        transaction.on_commit(lambda: logger.info(message, extra=about))

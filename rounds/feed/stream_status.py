"""The status of a source's streams: each one's last `seq`, whether it is bound, and its latest notices."""

from collections import defaultdict

from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber

from common import durability
from rounds.feed.acks import NoticeView, StreamView
from rounds.models import Inbox, Notice
from tables.models import Source

LATEST_NOTICES = 20


def streams(source: Source) -> list[StreamView]:
    newest_first = Window(RowNumber(), partition_by="source_table", order_by=F("pk").desc())
    latest = Notice.objects.filter(source_table__source=source).alias(rank=newest_first)
    notices = defaultdict(list)
    for notice in notice_views(latest.filter(rank__lte=LATEST_NOTICES)):
        notices[notice.table].append(notice)
    inboxes = Inbox.objects.filter(source_table__source=source).order_by("source_table__name")
    views = [
        StreamView(name, last_seq, bound=table_id is not None, notices=notices[name])
        for name, last_seq, table_id in inboxes.values_list(
            "source_table__name", "last_seq", "source_table__table"
        )
    ]
    durability.wait_for_standby()  # a studio may drop every event up to `last_seq`
    return views


def notice_views(notices: QuerySet[Notice]) -> list[NoticeView]:
    rows = notices.order_by("pk").values_list("pk", "source_table__name", "seq", "code", "message")
    return [NoticeView(*row) for row in rows]

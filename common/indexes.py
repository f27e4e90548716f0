"""Indexes that differ between the databases."""

from typing import Any

from django.contrib.postgres.indexes import BrinIndex
from django.db import models


class TimeIndex(models.Index):
    """Finds a period's rows in a table that is written roughly in order of time.

    On PostgreSQL it is a BRIN index, which an insert hardly touches. Its operator class keeps a few ranges
    for each stretch of the table, so a late row that fills a gap in an old page does not blur that stretch.
    """

    opclass = "timestamptz_minmax_multi_ops"

    def create_sql(self, model: Any, schema_editor: Any, using: str = "", **kwargs: Any) -> Any:
        if schema_editor.connection.vendor != "postgresql":
            return super().create_sql(model, schema_editor, using, **kwargs)
        brin = BrinIndex(
            fields=self.fields,
            name=self.name,
            condition=self.condition,
            opclasses=[self.opclass],
            autosummarize=True,
        )
        return brin.create_sql(model, schema_editor, **kwargs)


class IdRangeIndex(TimeIndex):
    """Finds the rows that name a range of another table's ids, if those rise with time."""

    opclass = "int8_minmax_multi_ops"

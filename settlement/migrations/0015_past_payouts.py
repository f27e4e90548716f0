"""Counts the payouts of stored blackjack rounds, so that the share checked includes their unchecked seats."""

import json
from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby, islice
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

BATCH_SIZE = 1000
NO_OTHER_FIGURES = {"checked": 0, "mispays": 0, "overpaid": 0, "underpaid": 0}


def count_payouts(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Add rows that have only the two new figures, each dated as its revision is."""
    model = apps.get_model("rounds", "SeatPayout")
    counted = set(model.objects.exclude(payouts=0).values_list("round", flat=True))
    outcomes = apps.get_model("rounds", "BlackjackOutcome").objects.order_by("round", "rev")
    stored = outcomes.values("round", "round__table", "created_at", "body").iterator(BATCH_SIZE)
    rows = (
        model(**fields, **NO_OTHER_FIGURES)
        for round_id, revisions in groupby(stored, key=lambda outcome: outcome["round"])
        if round_id not in counted
        for fields in _differences(revisions)
    )
    while batch := list(islice(rows, BATCH_SIZE)):
        model.objects.bulk_create(batch)


def _differences(revisions: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    recorded: dict[int, tuple[int, int]] = {}
    for revision in revisions:
        for seat in json.loads(revision["body"])["seats"]:
            before, after = recorded.get(seat["seat"], (0, 0)), _counts(seat)
            recorded[seat["seat"]] = after
            if after != before:
                yield {
                    "table_id": revision["round__table"],
                    "round_id": revision["round"],
                    "seat": seat["seat"],
                    "at": revision["created_at"],
                    "currency": next((hand["currency"] for hand in seat["hands"] if hand["currency"]), ""),
                    "payouts": after[0] - before[0],
                    "payouts_checked": after[1] - before[1],
                }


def _counts(seat: dict[str, Any]) -> tuple[int, int]:
    """Return whether the seat has a payout, and whether its amount was checked."""
    verdict, expected = seat["payout"]["verdict"], seat["payout"]["expected"]
    has_won = any(Decimal(bet["units"] or 0) > 0 for bet in seat["hands"] + seat["side_bets"])
    if verdict == "match" and not has_won:
        return 0, 0
    return 1, int(verdict != "unknown" and expected is not None)


class Migration(migrations.Migration):
    dependencies = [("settlement", "0014_past_findings")]

    operations = [migrations.RunPython(count_payouts, migrations.RunPython.noop)]

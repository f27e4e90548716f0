"""A statement as CSV. Each figure is in the file once, so the sum of a column counts nothing twice."""

from collections.abc import Iterator
from decimal import Decimal

from django.http import HttpResponse

from cutcard.backoffice.kit import csv_export
from settlement.models import MonthlyStatement
from settlement.models.monthly_statements import Figures

COLUMNS = (
    *("Statement", "Status", "Operator", "From", "Until", "Billing currency", "Row", "Currency", "Game"),
    *("Bets", "Stakes", "Returns", "Revenue", "Rate", "Converted revenue", "Share", "Amount due", "Note"),
)


def download(statement: MonthlyStatement) -> HttpResponse:
    figures = statement.figures
    status = "draft" if statement.is_draft else "issued"
    heading = {
        "Statement": statement.number,
        "Status": status,
        "Operator": figures.operator,
        "From": figures.start,
        "Until": figures.end,
        "Billing currency": figures.billing_code,
    }
    rows = ([(heading | row).get(column) for column in COLUMNS] for row in _rows(figures))
    return csv_export.download(f"statement-{statement.number}-{status}", COLUMNS, rows)


def _rows(figures: Figures) -> Iterator[dict[str, object]]:
    def billed(minor_units: int | None) -> Decimal | None:
        billing = figures.billing_currency
        return billing.to_major_units(minor_units) if billing and minor_units is not None else None

    for section in figures.sections:
        whole = section.currency.to_major_units
        for line in section.lines:
            yield {
                "Row": "game",
                "Currency": section.code,
                "Game": line.game,
                "Bets": line.bets,
                "Stakes": whole(line.staked),
                "Returns": whole(line.returned),
                "Revenue": whole(line.revenue),
            }
    for section in figures.sections:
        yield {
            "Row": "conversion",
            "Currency": section.code,
            "Rate": section.rate,
            "Converted revenue": billed(section.converted),
        }
    yield {
        "Row": "due",
        "Share": None if figures.share is None else figures.share.scaleb(-2),
        "Amount due": billed(figures.amount_due),
        "Note": "This is not a tax invoice.",
    }

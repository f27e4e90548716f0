"""Converts a sheet's cells to text for a page, or to plain values for a spreadsheet."""

from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

from django.db.models import Model
from django.utils import timezone

from settlement.models import Bet
from settlement.reports.sheet import Cell, Flag, Money


def as_csv_value(cell: Cell) -> str | int | Decimal | date | None:
    match cell:
        case Money(whole):
            return whole
        case Fraction():
            return Decimal(round(cell * 10**6)).scaleb(-6)
        case datetime():
            return timezone.localtime(cell).replace(tzinfo=None, microsecond=0)
        case Flag(text):
            return text
        case Bet():
            return cell.pk
        case Model():
            return str(cell)
    return cell


def as_text(cell: Cell) -> str:
    match cell:
        case None:
            return "—"
        case Money(whole):
            return f"{whole:,f}"
        case Fraction():
            return f"{Decimal(round(cell * 10**4)).scaleb(-2):,f}%"
        case int():
            return f"{cell:,}"
    return str(as_csv_value(cell))

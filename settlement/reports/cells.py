"""Converts a sheet's cells to text for a page, or to plain values for a spreadsheet."""

from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

from django.db.models import Model
from django.utils import timezone

from common import formats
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
            return formats.number(whole)
        case Fraction():
            return f"{formats.number(Decimal(round(cell * 10**4)).scaleb(-2))}%"
        case int():
            return formats.number(cell)
        case date() if not isinstance(cell, datetime):
            return formats.day(cell)
    return str(as_csv_value(cell))

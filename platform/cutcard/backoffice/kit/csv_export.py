"""Writes CSV files that a spreadsheet opens without changing their values."""

import csv
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal

from django.http import HttpResponse
from django.utils import translation
from django.utils.http import content_disposition_header

MAX_ROWS = 100_000
#: Without it, Excel reads the file in the machine's own code page.
BYTE_ORDER_MARK = "\ufeff"


def download(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    """Return the file. Programs read it, so lazy labels, models and rows made on demand come in English."""
    response = HttpResponse(BYTE_ORDER_MARK, content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, f"{name}.csv") or ""
    writer = csv.writer(response, quoting=csv.QUOTE_ALL)
    with translation.override(None):
        writer.writerow(header)
        writer.writerows(map(_cell, row) for row in rows)
    return response


def _cell(value: object) -> object:
    """Format a value. An apostrophe keeps text from being read as a formula, a number or a date."""
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, str) and value and not unicodedata.category(value[0]).startswith("L"):
        return f"'{value}"
    return value

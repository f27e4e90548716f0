"""Numbers, dates, lists and stored sentences in the reader's language. Outside a page, that is English."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from babel.numbers import format_decimal
from django.utils.dateformat import format as format_date
from django.utils.translation import get_language, gettext, pgettext, to_locale

from common.phrases import PHRASES, Text


def number(value: int | Decimal) -> str:
    """Format a number with its digits grouped, and with every decimal place that it has."""
    places = max(0, -int(Decimal(value).as_tuple().exponent))
    pattern = f"#,##0.{'0' * places}".rstrip(".")
    return format_decimal(value, pattern, locale=to_locale(get_language() or "en"))


def day(value: date) -> str:
    return format_date(value, pgettext("a day, in the letters of the date filter", "Y-m-d"))


def month(value: date) -> str:
    return format_date(value, pgettext("a month, in the letters of the date filter", "F Y"))


def listed(items: Iterable[object]) -> str:
    return pgettext("between the items of a list", ", ").join(map(str, items))


def translated(text: object) -> str:
    """Put a `Text` into the reader's language. Anything else is left as it is."""
    if not isinstance(text, Text):
        return str(text)
    values = {name: translated(value) for name, value in text.values.items()}
    return gettext(PHRASES[text.code].english) % values

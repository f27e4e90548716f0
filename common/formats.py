"""Numbers, dates, lists and stored sentences in the reader's language. Outside a page, that is English."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from decimal import MAX_PREC, Decimal, localcontext
from typing import Any

from babel.numbers import format_decimal
from django.utils.dateformat import format as format_date
from django.utils.timezone import localtime
from django.utils.translation import get_language, gettext, pgettext, to_locale

from common import phrases


def number(value: int | Decimal) -> str:
    """Format a number with its digits grouped, and with every decimal place that it has."""
    places = max(0, -int(Decimal(value).as_tuple().exponent))
    pattern = f"#,##0.{'0' * places}".rstrip(".")
    with localcontext(prec=MAX_PREC):  # or Babel raises an error at 29 digits
        return format_decimal(value, pattern, locale=to_locale(get_language() or "en"))


def day(value: date) -> str:
    return format_date(value, pgettext("a day, in the letters of the date filter", "Y-m-d"))


def month(value: date) -> str:
    return format_date(value, pgettext("a month, in the letters of the date filter", "F Y"))


def recent_time(at: datetime) -> str:
    """Format a time to the second, with no year, in the current time zone."""
    pattern = pgettext("a recent time, in the letters of the date filter", "d M H:i:s")
    return format_date(localtime(at), pattern)


def labelled(*parts: object) -> str:
    """Put each label before what follows it. An empty part is left out."""
    return pgettext("between a label and its text", ": ").join(str(part) for part in parts if part)


def listed(items: Iterable[object]) -> str:
    return pgettext("between the items of a list", ", ").join(map(str, items))


def translated(text: object) -> str:
    """Put a `Text` into the reader's language. Anything else is left as it is."""
    if isinstance(text, phrases.Text) and get_language() not in (None, "en"):
        # Another release may have stored a code that this one lacks. The English says the same.
        with suppress(KeyError):
            return _in_words(text.as_json())
    return str(text)


def stored(sentence: str, phrase: object) -> str:
    """Put what `phrases.columns` stored into the reader's language."""
    return translated(phrases.restore(sentence, phrase))


def _in_words(value: Any) -> str:
    if not isinstance(value, dict):
        return str(value)
    match value["code"], value["values"]:
        case phrases.NUMBER, {"value": digits}:
            return number(Decimal(digits))
        case phrases.MONTH, {"value": first_day}:
            return month(date.fromisoformat(first_day))
        case phrases.TERM, {"value": label, "context": context}:
            return pgettext(context, label)
        case phrases.LINES, {"items": items}:
            return "\n".join(map(_in_words, items))
        case code, {"items": list(items)}:
            return phrases.joined(gettext(phrases.PHRASES[code].english), list(map(_in_words, items)))
    template = gettext(phrases.PHRASES[value["code"]].english)
    return template % {name: _in_words(each) for name, each in value["values"].items()}

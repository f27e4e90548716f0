"""Sentences that are stored as a code and its values, and put into the reader's language when shown.

A column keeps the English sentence, for the API, alerts, search and rows that have no code. The column beside
it, whose name ends in `_phrase`, keeps the code and the values.

This imports nothing from Django, so that the rules of the games can use it. `common.formats` translates.
"""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from functools import reduce
from typing import Any

from msgspec import Struct
from msgspec.structs import force_setattr

PHRASES: dict[str, "Phrase"] = {}
#: The codes of the texts that have no template.
LINES, MONTH, NUMBER, TERM = "lines", "month", "number", "term"


class Text(str):
    """A sentence that knows its code and values. As a string it is English, for the API, alerts and logs.

    Whatever a string operation returns is plain English again. To build on a Text, give it to a Phrase.
    """

    code: str
    #: As they are stored: each is a string, an integer, another text's JSON, or a list of those.
    values: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        return {"code": self.code, "values": self.values}


class Phrase:
    """An English template with `%(name)s` placeholders.

    Its code and its placeholders' names are stored, so they must never change. Its wording may.
    """

    def __init__(self, code: str, english: str) -> None:
        self.code = code
        self.english = english
        if PHRASES.setdefault(code, self).english != english:
            raise ValueError(f"Two phrases have the code {code}.")

    def __call__(self, **values: object) -> Text:
        """Fill in the placeholders. A value that is no Text reads the same in every language."""
        named = {name: each if type(each) is int else name_of(each) for name, each in values.items()}
        return _text(self.english % named, self.code, {name: _json(each) for name, each in named.items()})

    def join(self, items: Iterable[object]) -> Text:
        """Join any number of items with a phrase whose placeholders are `first` and `second`."""
        names = [name_of(item) for item in items]
        return _text(joined(self.english, names), self.code, {"items": [_json(name) for name in names]})


LIST = Phrase("list", "%(first)s, %(second)s")
EITHER = Phrase("either", "%(first)s or %(second)s")
CLAUSES = Phrase("clauses", "%(first)s; %(second)s")
SENTENCES = Phrase("sentences", "%(first)s %(second)s")
LABELLED = Phrase("labelled", "%(label)s: %(text)s")


class HasMessage(Struct, dict=True):
    """The base of a struct whose `message` field is given a Text.

    msgspec encodes no subclass of `str`, so the field keeps the English alone, and `text` keeps the rest.
    """

    def __post_init__(self: Any) -> None:
        if isinstance(self.message, Text):
            vars(self)["text"] = self.message
            force_setattr(self, "message", str(self.message))

    @property
    def text(self: Any) -> str:
        text: str = vars(self).get("text", self.message)
        return text


def game_term(english: str) -> str:
    """Mark a game's word, such as a spot's label, for translation. Show it with `pgettext("game", ...)`."""
    return english


def name_of(thing: object) -> str:
    """Return what a sentence calls something. A row whose name has words in it gives a Text by `as_text`."""
    return thing.as_text() if hasattr(thing, "as_text") else thing if isinstance(thing, Text) else str(thing)


def number(value: float | Decimal, spec: str = ",") -> Text:
    """Return a quantity that each language writes in its own way. `spec` is its format in English."""
    written = format(value, spec)
    return _text(written, NUMBER, {"value": written.replace(",", "")})


def month(value: date) -> Text:
    return _text(f"{value:%B %Y}", MONTH, {"value": value.isoformat()})


def term(label: str, english: str, context: str = "game") -> Text:
    """Return a marked label, such as a `game_term`, that an English sentence calls by its code."""
    return _text(english, TERM, {"value": label, "context": context})


def lines(items: Iterable[str]) -> Text:
    items = list(items)
    return _text("\n".join(items), LINES, {"items": [_json(item) for item in items]})


def split_lines(text: str) -> list[str]:
    """Undo `lines`. Any other string is split as plain text."""
    sentences = text.splitlines()
    if not isinstance(text, Text):
        return sentences
    items = text.values["items"] if text.code == LINES else [text.as_json()]
    return list(map(restore, sentences, items)) if len(items) == len(sentences) else sentences


def joined(template: str, items: list[str]) -> str:
    return reduce(lambda first, second: template % {"first": first, "second": second}, items or [""])


def columns(name: str, text: str) -> dict[str, Any]:
    """Return the two fields that store a text, as keywords for a model or for `update`."""
    return {name: str(text), f"{name}_phrase": text.as_json() if isinstance(text, Text) else None}


def restore(sentence: str, phrase: object) -> str:
    """Return the Text that `columns` stored, or only the sentence if it was stored without a code."""
    return _text(sentence, phrase["code"], phrase["values"]) if isinstance(phrase, dict) else sentence


def _text(sentence: str, code: str, values: dict[str, Any]) -> Text:
    text = Text(sentence)
    text.code, text.values = code, values
    return text


def _json(value: str | int) -> object:
    return value.as_json() if isinstance(value, Text) else value

"""Sentences that are stored as a code and its values, and put into the reader's language when shown.

This imports nothing from Django, so that the rules of the games can use it. `common.formats` translates.
"""

from typing import Any

PHRASES: dict[str, "Phrase"] = {}


class Phrase:
    """An English template with `%(name)s` placeholders. Its code is stored, so the code must never change."""

    def __init__(self, code: str, english: str) -> None:
        self.code = code
        self.english = english
        if PHRASES.setdefault(code, self).english != english:
            raise ValueError(f"Two phrases have the code {code}.")

    def __call__(self, **values: object) -> "Text":
        text = Text(self.english % values)
        text.code, text.values = self.code, values
        return text


class Text(str):
    """A phrase with its values filled in. As a string it is English, for the API, alerts and logs."""

    code: str
    values: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        values = {
            name: each.as_json() if isinstance(each, Text) else each for name, each in self.values.items()
        }
        return {"code": self.code, "values": values}


def game_term(english: str) -> str:
    """Mark a game's word, such as a spot's label, for translation. Show it with `pgettext("game", ...)`."""
    return english

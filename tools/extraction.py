"""Finds the strings that are marked for translation, without GNU gettext.

Babel's extractors miss a call inside an f-string, and a JavaScript call inside another. Such a string would
stay in English with nothing to say so. Calls look the same in Python, in JavaScript and in what Django makes
of a template, so one pattern reads all three.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from django.utils.translation import templatize

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ("platform/cutcard", "settlement", "rounds", "tables", "common", "templates")
#: The context of the games' own words. The API sends them in English, and the table page translates them.
GAME = "game"

STRING = r"""(?:u?"(?:[^"\\\n]|\\.)*"|u?'(?:[^'\\\n]|\\.)*')"""
CALL = re.compile(rf"\b(_|n?p?gettext|Phrase|game_term)(?:_lazy|_noop)?\(\s*((?:{STRING}\s*,?\s*)+)")


def source_files(*suffixes: str) -> list[Path]:
    found = (path for folder in SOURCES for path in (ROOT / folder).rglob("*"))
    return sorted(path for path in found if path.suffix in suffixes and "migrations" not in path.parts)


def marked_strings() -> Catalog:
    """Return a catalogue of every marked string, with the files that have it."""
    catalog = Catalog()
    for path in source_files(".py", ".html", ".js"):
        source = (
            templatize(path.read_text(), origin=str(path)) if path.suffix == ".html" else path.read_text()
        )
        for context, message in strings_in(source):
            catalog.add(message, context=context, locations=[(path.relative_to(ROOT).as_posix(), 0)])
    return catalog


def strings_in(source: str) -> Iterator[tuple[str | None, str | tuple[str, str]]]:
    """Yield the context and the English of each marked string. A plural has two forms."""
    for function, arguments in CALL.findall(source):
        match function, ast.literal_eval(f"[{arguments}]"):
            case ("_" | "gettext", [text]) | ("Phrase", [_, text]):
                yield None, text
            case "game_term", [text]:
                yield GAME, text
            case "pgettext", [context, text]:
                yield context, text
            case "ngettext", [one, many, *_]:
                yield None, (one, many)
            case "npgettext", [context, one, many, *_]:
                yield context, (one, many)

"""`make messages`: brings each language's file up to date with the source, and compiles it."""

import argparse
import re
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from django.conf.locale import LANG_INFO
from django.utils.translation import to_language

from tools import extraction

LOCALE = extraction.ROOT / "platform/cutcard/locale"
PLACEHOLDER = re.compile(r"%\(\w+\)[a-z]|%%|\{\w*\}|</?\w+|%")
#: Babel would write the time into each file, and no two runs would agree.
NO_DATE = datetime.fromtimestamp(0, UTC)


def read(locale: str) -> Catalog:
    path = LOCALE / locale / "LC_MESSAGES/django.po"
    if path.exists():
        return read_po(BytesIO(path.read_bytes()), abort_invalid=True)
    return Catalog(locale, header_comment="", project="Cutcard", version="", fuzzy=False)


def update(catalog: Catalog, marked: Catalog) -> None:
    catalog.update(marked, no_fuzzy_matching=True, update_creation_date=False)
    catalog.creation_date = catalog.revision_date = NO_DATE


def files(catalog: Catalog) -> dict[Path, bytes]:
    """Return a language's file and the two that are compiled from it: the server's and the table page's."""
    for_scripts = Catalog(catalog.locale, creation_date=NO_DATE, revision_date=NO_DATE, fuzzy=False)
    for message in catalog:
        if message.context == extraction.GAME or any(name.endswith(".js") for name, _ in message.locations):
            for_scripts[message.id] = message
    po, mo, scripts_mo = BytesIO(), BytesIO(), BytesIO()
    write_po(po, catalog, width=120, ignore_obsolete=True, include_lineno=False)
    write_mo(mo, catalog)
    write_mo(scripts_mo, for_scripts)
    folder = LOCALE / str(catalog.locale_identifier) / "LC_MESSAGES"
    made = {"django.po": po, "django.mo": mo, "djangojs.mo": scripts_mo}
    return {folder / name: content.getvalue() for name, content in made.items()}


def fault(message: Message) -> str | None:
    """Say what is wrong with a translation, if anything."""
    originals, translations = _forms(message.id), _forms(message.string or "")
    if message.fuzzy or not all(translations):
        return "is not translated"
    wanted = [set(PLACEHOLDER.findall(original)) for original in originals]
    if any(set(PLACEHOLDER.findall(translation)) not in wanted for translation in translations):
        return "has other placeholders or tags than the English"
    is_in_html = any(name.endswith(".html") for name, _ in message.locations)
    if is_in_html and '"' in "".join(translations) and '"' not in "".join(originals):
        return "has a straight quotation mark, which would end an HTML attribute"
    return None


def faults(catalog: Catalog) -> Iterator[str]:
    for message in catalog:
        if message.id and (found := fault(message)):
            where, _ = message.locations[0]
            yield f"{where}: {_forms(message.id)[0]!r} {found}, in {catalog.locale_identifier}"


def _forms(text: str | tuple[str, ...] | list[str]) -> list[str]:
    return [text] if isinstance(text, str) else list(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("new", nargs="*", metavar="LOCALE", help="a language to add, such as de or pt_BR")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file would change")
    options = parser.parse_args()
    for locale in options.new:
        # The settings look each language up there, so a catalogue of any other would stop the server.
        if "name_local" not in LANG_INFO.get(to_language(locale), {}):
            parser.error(f"Django has no language {locale}. Give one such as de, pt_BR or zh_Hant.")
    marked = extraction.marked_strings()
    problems: list[str] = []
    for locale in sorted({*options.new, *(path.parts[-3] for path in LOCALE.glob("*/*/django.po"))}):
        catalog = read(locale)
        update(catalog, marked)
        problems += faults(catalog)
        for path, content in files(catalog).items():
            if not options.check:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            elif not path.exists() or path.read_bytes() != content:
                problems.append(f"{path.relative_to(extraction.ROOT)} is out of date: run `make messages`")
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()

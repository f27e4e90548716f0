"""Reads the JSON documents in a user's file: one value, an array, or JSON Lines."""

import io
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from django.core.management import CommandError

BETWEEN_ELEMENTS = re.compile(r"[\s,]*")
# Only where a value starts and ends matters here, and `int` rejects a number with thousands of digits.
SCANNER = json.JSONDecoder(parse_int=str)


class BadDocument(ValueError):
    """The error that is returned in place of a document that is not JSON."""


Document = tuple[int, bytes | BadDocument]


def read(file: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    except OSError as error:
        raise CommandError(f"Cannot read {file}: {error.strerror}.") from None


def documents(data: bytes) -> Iterator[Document]:
    """Yield each document, or its error, with its line number counted from 1.

    Each element of an array is a separate document.
    """
    try:
        encoding = json.detect_encoding(data)
        text = io.TextIOWrapper(io.BytesIO(data), encoding, errors="surrogateescape").read()
    except UnicodeError as error:
        yield 1, BadDocument(f"the file is not text: {error}")
        return
    whole = _read(text, first_line=1)
    if any(isinstance(document, BadDocument) for _, document in whole):
        yield from _line_by_line(text.split("\n"))
    else:
        yield from whole


def _read(text: str, *, first_line: int) -> list[Document]:
    """Return the documents in a text that should be exactly one JSON value."""
    try:
        spans = list(_spans(text))
    except json.JSONDecodeError as error:
        problem = BadDocument(f"not JSON: {error.msg.removesuffix(' at')} at column {error.colno}")
        return [(first_line + error.lineno - 1, problem)]
    except RecursionError:
        return [(first_line, BadDocument("the JSON is nested too deeply"))]
    found: list[Document] = []
    line = first_line
    counted = 0
    for start, end in spans:
        line += text.count("\n", counted, start)
        counted = start
        found.append((line, text[start:end].encode(errors="surrogateescape")))
    return found


def _spans(text: str) -> Iterator[tuple[int, int]]:
    value = SCANNER.decode(text)
    position = len(text) - len(text.lstrip())
    if not isinstance(value, list):
        yield position, len(text.rstrip())
        return
    position += 1
    for _ in value:
        gap = BETWEEN_ELEMENTS.match(text, position)
        start = gap.end() if gap else position
        _, position = SCANNER.raw_decode(text, start)
        yield start, position


def _line_by_line(lines: list[str]) -> Iterator[Document]:
    """Read JSON Lines, or a broken array, so that an error affects only one document."""
    open_array = None
    index = 0
    while index < len(lines):
        number = index + 1
        end = _end_of_document(lines, index)
        # Files that were joined end to end have a byte order mark in the middle.
        text = "\n".join(lines[index:end]).lstrip("\ufeff").rstrip().removesuffix(",")
        index = end
        if text.strip() == "[":
            open_array = number
        elif text.strip() == "]" and open_array:
            open_array = None
        elif text.strip():
            yield from _read(text, first_line=number)
    if open_array:
        yield open_array, BadDocument("this array is never closed: the file may have been cut short")


def _end_of_document(lines: list[str], start: int) -> int:
    """Return the index of the line after the document that begins at `start`.

    A document is one line, unless it is pretty-printed: a lone `{`, indented lines, and their `}`.
    """
    end = start + 1
    if lines[start].lstrip("\ufeff").strip() != "{":
        return end
    margin = _indent(lines[start])
    while end < len(lines) and (not lines[end].strip() or _indent(lines[end]) > margin):
        end += 1
    return end + 1 if end < len(lines) and lines[end].lstrip().startswith("}") else end


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())

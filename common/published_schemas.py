"""Adapts the JSON Schemas that msgspec writes, so that tools in other languages can load them."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def objects(node: object) -> Iterator[Json]:
    """Yield every object in a document, each before those that it holds."""
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from objects(child)


def make_patterns_portable(document: Json) -> None:
    r"""End each pattern with `$`.

    Ours end with `\Z`, because Python's `$` lets a final newline through. JavaScript and Go have no `\Z`,
    and their `$` means the same.
    """
    for node in objects(document):
        if isinstance(pattern := node.get("pattern"), str) and pattern.endswith(r"\Z"):
            node["pattern"] = pattern.removesuffix(r"\Z") + "$"


def allow_null(schema: Json) -> None:
    """Let a schema of one type take null too. One that is a choice of types stays as it is."""
    if isinstance(schema.get("type"), str):
        schema["type"] = [schema["type"], "null"]

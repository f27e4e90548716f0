"""Both published schemas load in JavaScript, with its unicode flag, and in Go."""

import json
import re

import pytest

from common.published_schemas import objects
from cutcard.api.openapi import views
from rounds.feed import json_schema

#: One element of the syntax that ECMAScript and RE2 share. RE2 counts to 1,000 at most.
ELEMENT = r"\\x[0-9a-f]{2}|\\[.nsd]|\(\?:|\((?!\?)|\{[0-9]{1,3}(,[0-9]{1,3})?\}|[^\\({}]"


def is_portable(pattern):
    return bool(re.fullmatch(f"(?:{ELEMENT})*", pattern))


@pytest.mark.parametrize("pattern", [r"a\Z", r"a$(?!\n)", r"[^\u0000]", "a{0,2048}", r"\-"])
def test_what_one_of_them_refuses_is_not_portable(pattern):
    assert not is_portable(pattern)


@pytest.mark.parametrize("document", [json_schema.document, lambda: json.loads(views.document())])
def test_every_pattern_is_portable(document):
    patterns = {node["pattern"] for node in objects(document()) if "pattern" in node}
    assert patterns
    assert [pattern for pattern in patterns if not is_portable(pattern)] == []


def test_money_is_64_bits_wide():
    money = {
        "amount",
        "balance",
        "balance_after",
        "held",
        "in_play",
        "max",
        "min",
        "returned",
        "stake",
        "used",
    }
    formats = {
        (name, node.get("format"))
        for schema in json.loads(views.document())["components"]["schemas"].values()
        for name in money & schema.get("properties", {}).keys()
        for node in objects(schema["properties"][name])
        if node.get("type") == "integer"
    }
    assert formats == {(name, "int64") for name in money}

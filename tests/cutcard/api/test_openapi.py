import json
import re
from pathlib import Path

import jsonschema
import pytest

from cutcard.api.error_codes import ERRORS
from cutcard.api.openapi import views
from tests.support.studio import BANKER_SIX, NIUNIU

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def document():
    return json.loads(views.document())


def operations(document):
    return [operation for route in document["paths"].values() for operation in route.values()]


def test_every_body_and_answer_has_an_example_that_fits(document):
    messages = [
        message["content"]["application/json"]["schema"]
        for operation in operations(document)
        for message in [operation.get("requestBody", {}), *operation["responses"].values()]
        if "application/json" in message.get("content", {})
    ]
    assert len(messages) > len(operations(document))
    for schema in messages:
        [example] = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]["examples"]
        jsonschema.validate(example, schema | {"components": document["components"]})


def test_every_code_is_in_the_schema_and_the_manual(document):
    in_schema = {
        code
        for operation in operations(document)
        for response in operation["responses"].values()
        for code in response.get("content", {}).get("application/problem+json", {}).get("examples", {})
    }
    manual = (ROOT / "docs/api.md").read_text()
    in_manual = {code: int(status) for status, code in re.findall(r"(?m)^\| (\d{3}) \| `(\w+)`", manual)}

    assert in_schema == set(ERRORS)
    assert in_manual == {code: error.status for code, error in ERRORS.items()}


def test_each_games_tables_rounds_and_roads_fit_the_schema(document, make_studio, alice):
    for game, deal in [("baccarat", BANKER_SIX), ("dragontiger", "KS 2H"), ("niuniu", NIUNIU)]:
        studio = make_studio(game=game, table=game)
        studio.open()
        studio.result(deal)
        for name, route in [("Table", ""), ("RoundPage", "/rounds"), ("Roads", "/roads")]:
            schema = {"$ref": f"#/components/schemas/{name}", "components": document["components"]}
            jsonschema.validate(alice.api.read(f"tables/{game}{route}"), schema)

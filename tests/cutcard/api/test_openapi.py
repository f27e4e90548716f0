import json
import re
from pathlib import Path
from uuid import uuid4

import jsonschema
import pytest
from django.test import Client
from drf_spectacular.validation import validate_schema

from cutcard.api.error_codes import ERRORS
from cutcard.api.openapi import views
from settlement import adjustments
from settlement.wallets import calls, client
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE
from tests.support.wallet import answer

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


def test_the_wallets_document_is_valid_and_fits_the_calls_that_are_sent(wallet, studio, staff):
    studio.set_source(trust="trusted")
    studio.open()
    sam = wallet.player("sam")
    sam.api.read("me")
    sam.bet(banker=1000)
    wallet.faults["debit"] = answer(500, b"")
    assert sam.refusal(tie=100) == "WALLET_UNAVAILABLE"
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    adjustments.adjust(sam.player, amount=-5, key=uuid4(), act=studio.act(by=staff("fiona")))
    wallet.deliver()

    document = Client().get("/api/v1/wallet/schema").json()
    validate_schema(document)
    assert {f"/{name}" for name, _ in wallet.received} == set(document["paths"])
    assert [body["reason"] for body in wallet.calls("adjust")].count("correction") == 1
    for schema in document["components"]["schemas"].values():
        schema["additionalProperties"] = False  # so that a field which it leaves out fails

    def validate(body, message):
        schema = message["content"]["application/json"]["schema"]
        jsonschema.Draft202012Validator(schema | {"components": document["components"]}).validate(body)

    request = client.signed(client.Endpoint("", (wallet.secret,), 1), calls.Balance("1", "sam", "FUN", None))
    for name, body in wallet.received:
        operation = document["paths"][f"/{name}"]["post"]
        validate(body, operation["requestBody"])
        validate(document["components"]["schemas"][name.title()]["examples"][0], operation["requestBody"])
        validate({"balance": -1}, operation["responses"]["200"])
        validate({"code": "LIMIT_REACHED"}, operation["responses"]["4XX"])
        headers = [parameter["name"] for parameter in operation["parameters"]]
        assert headers == [header for header in request.headers if header.startswith("webhook-")]

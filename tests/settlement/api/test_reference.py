import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from playwright.sync_api import expect

from settlement.api import reference
from settlement.api.errors import ERRORS
from tests.support.casino import Casino
from tests.support.studio import BANKER_SIX, NIUNIU

ROOT = Path(__file__).parents[3]
#: A call that can end its credential has one of its own, and the player who bets is never excluded.
SCHEMATHESIS = """
headers = {{ Authorization = "Bearer {token}" }}
warnings = false
# A well-formed call can still be refused: betting closes, and money runs out.
checks.positive_data_acceptance.enabled = false

[[operations]]
include-operation-id = "revoke_my_token"
headers = {{ Authorization = "Bearer {spare_token}" }}
[[operations]]
include-operation-id = "place_bets"
headers = {{ Authorization = "Bearer {bettor_token}" }}
parameters = {{ "body.round" = {open_round_id} }}
[[operations]]
include-operation-id = "issue_key"
headers = {{ Authorization = "Bearer {spare_key}" }}
[[operations]]
include-tag = "operators"
exclude-operation-id = "issue_key"
headers = {{ Authorization = "Bearer {key}" }}
parameters = {{ "path.external_id" = "bob" }}
[[operations]]
include-tag = "play"
parameters = {{ "path.code" = "B1", "path.id" = {round_id} }}
"""


@pytest.fixture(scope="module")
def document():
    return json.loads(reference.document())


def operations(document):
    return [operation for route in document["paths"].values() for operation in route.values()]


def test_the_schema_is_valid_and_made_without_a_warning(installation):
    made = installation.run("spectacular", "--validate", "--fail-on-warn")

    assert (made.returncode, made.stderr) == (0, "")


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


def test_the_reference_page_shows_every_call_and_asks_no_other_host(document, embedded, new_page):
    page, asked = new_page(embedded.web.url), []
    page.on("request", lambda request: asked.append(request.url))

    page.goto("/api/v1/docs")

    expect(page.locator(".opblock")).to_have_count(len(operations(document)))
    assert [url for url in asked if not url.startswith(embedded.web.url)] == []


@pytest.mark.timeout(600)
def test_generated_requests_get_only_the_answers_that_the_schema_promises(running, tmp_path):
    with Casino(running) as casino:
        round_id = casino.open()
        casino.call(
            casino.token, "POST", "bets", {"round": round_id, "bets": [{"spot": "tie", "stake": 100}]}
        )
        casino.result(BANKER_SIX)
        settings = SCHEMATHESIS.format(
            token=casino.token,
            spare_token=casino.add_player("bob"),
            bettor_token=casino.add_player("carol"),
            key=casino.key,
            spare_key=running.cutcard("addoperator", "Spare"),
            round_id=round_id,
            open_round_id=casino.open(),
        )
    (tmp_path / "schemathesis.toml").write_text(settings)
    options = "--seed 1 --max-examples 8 --phases examples,coverage,fuzzing --generation-database none"

    run = subprocess.run(
        [Path(sys.executable).with_name("st"), "run", f"{running.web.url}/api/v1/schema", *options.split()],
        cwd=tmp_path,
        env=os.environ | {"NO_PROXY": "127.0.0.1"},
        capture_output=True,
        text=True,
    )

    assert run.returncode == 0, run.stdout + run.stderr
    assert running.cutcard("audit") == "The audit is clean."

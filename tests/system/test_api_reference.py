"""The OpenAPI schema, against the command that makes it and a real server."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from cutcard.api.openapi import views
from tests.support.casino import Casino
from tests.support.studio import BANKER_SIX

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
include-tag = ["books", "lobby"]
headers = {{ Authorization = "Bearer {key}" }}
parameters = {{ "path.code" = "B1", "path.id" = {round_id} }}
[[operations]]
include-tag = "play"
parameters = {{ "path.code" = "B1", "path.id" = {round_id} }}
"""


def test_the_schema_is_valid_and_made_without_a_warning(installation):
    made = installation.run("spectacular", "--validate", "--fail-on-warn")

    assert (made.returncode, made.stderr) == (0, "")


def test_the_reference_page_shows_every_call_and_asks_no_other_host(embedded, new_page):
    routes = json.loads(views.document())["paths"].values()
    page, asked = new_page(embedded.web.url), []
    page.on("request", lambda request: asked.append(request.url))

    page.goto("/api/v1/docs")

    expect(page.locator(".opblock")).to_have_count(sum(map(len, routes)))
    page.goto(page.get_by_role("link", name="the wallet's calls").get_attribute("href"))
    expect(page.locator(".opblock")).to_have_count(5)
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
            open_round_id=casino.open(seconds=500),  # to outlast the run, on a busy machine too
        )
    (tmp_path / "schemathesis.toml").write_text(settings)
    # The coverage phase tries each rule's edges, and most of those are refused before any query.
    phases = "examples,coverage,fuzzing" if "DATABASE_URL" in running.env else "examples,fuzzing"
    options = f"--seed 1 --max-examples 8 --phases {phases} --generation-database none"

    run = subprocess.run(
        [Path(sys.executable).with_name("st"), "run", f"{running.web.url}/api/v1/schema", *options.split()],
        cwd=tmp_path,
        env=os.environ | {"NO_PROXY": "127.0.0.1"},
        capture_output=True,
        text=True,
    )

    assert run.returncode == 0, run.stdout + run.stderr
    assert running.cutcard("audit") == "The audit is clean."

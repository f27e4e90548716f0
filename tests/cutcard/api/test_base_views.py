"""The ground rules, which hold on every route."""

import re

import pytest
from django.test import Client

from common import throttling
from cutcard.api.base_views import OperatorAPIView, PlayerAPIView
from cutcard.api.urls import urlpatterns
from settlement.models import OperatorKey, PlayerToken
from tests.support.api import Api, problem

PUBLIC = {"schema", "docs", "wallet/schema", "wallet/docs"}
ORIGIN = "https://casino.example.com"


def calls(base):
    for route in urlpatterns:
        if issubclass(view := route.callback.view_class, base):
            for method in {"get", "post", "put", "patch", "delete"} & set(vars(view)):
                yield method.upper(), re.sub(r"<.*?>", "1", str(route.pattern))


def test_every_route_but_the_reference_wants_its_own_kind_of_token(studio, alice, operator):
    guarded = {route for base in (PlayerAPIView, OperatorAPIView) for _, route in calls(base)}
    assert len(guarded) == len(urlpatterns) - len(PUBLIC)

    for base, other_kind in [(PlayerAPIView, operator.token), (OperatorAPIView, alice.token)]:
        for method, route in calls(base):
            answers = [Api(token).call(method, route) for token in (other_kind, studio.token, "pl_é", "")]
            answers.append(Client().generic(method, f"/api/v1/{route}"))
            assert {problem(answer) for answer in answers} == {(401, "UNAUTHENTICATED")}, route
            assert {answer["WWW-Authenticate"] for answer in answers} == {"Bearer"}


def test_tokens_are_not_stored(alice, operator):
    stored = str([*PlayerToken.objects.values(), *OperatorKey.objects.values()])

    assert alice.token[:10] in stored
    assert alice.token[10:] not in stored
    assert operator.token[10:] not in stored


def test_a_wrong_method_is_told_the_right_ones(alice):
    response = alice.api.delete("bets")

    assert (problem(response), response["Allow"]) == ((405, "METHOD_NOT_ALLOWED"), "GET, HEAD, POST")


def test_an_answer_is_json_whatever_was_asked_for_and_is_never_cached(alice):
    response = alice.api.get("me?format=html", Accept="text/html")

    assert (response["Content-Type"], response["Cache-Control"]) == ("application/json", "no-store")


def test_a_body_must_be_json_and_small(alice):
    form = alice.api.post("me/exclusion", b"days=1", content_type="application/x-www-form-urlencoded")
    large = alice.api.post("me/exclusion", {"days": 1, "note": "x" * 65_536})

    assert [problem(form), problem(large)] == [(415, "INVALID_REQUEST"), (413, "INVALID_REQUEST")]


@pytest.mark.parametrize("query", ["limit=0", "limit=1001", "cursor=x", "round=-1", "round=%00", "round=²"])
def test_a_bad_query_is_named(alice, query):
    response = alice.api.get(f"bets?{query}")

    assert problem(response) == (400, "INVALID_REQUEST")
    assert response.json()["detail"].startswith(f"{query.partition('=')[0]} must be an integer")


def test_a_credential_that_runs_away_is_slowed_and_no_other_is(alice, bob, operator, settings, monkeypatch):
    now_s = 0
    monkeypatch.setattr(throttling, "time", type("Time", (), {"monotonic": lambda: now_s}))
    settings.RATE_LIMITS = {"player": 2, "operator": 3}

    for api, route, rate in [(alice.api, "me", 2), (operator, "operator/keys", 3)]:
        assert {api.get(route).status_code for _ in range(rate * throttling.BURST_S)} == {200}
        refused = api.get(route, **{"X-Forwarded-For": "192.0.2.1"})
        assert (problem(refused), refused["Retry-After"]) == ((429, "RATE_LIMITED"), "1")
        assert bob.api.get("me").status_code == 200
        now_s += 1
        assert [api.get(route).status_code for _ in range(rate + 1)] == [200] * rate + [429]


def test_a_page_on_another_origin_may_bet_and_read_a_refusal(client, db):
    asked = {"Origin": ORIGIN, "Access-Control-Request-Method": "POST"}
    preflight = client.options("/api/v1/bets", headers=asked)
    refusal = client.get("/api/v1/me", headers={"Origin": ORIGIN})

    assert {"authorization", "idempotency-key"} <= set(preflight["Access-Control-Allow-Headers"].split(", "))
    assert refusal["Access-Control-Allow-Origin"] in ("*", ORIGIN)
    assert "retry-after" in refusal["Access-Control-Expose-Headers"]
    assert "Access-Control-Allow-Credentials" not in refusal


def test_only_listed_origins_pass_once_there_is_a_list(client, db, settings):
    settings.CORS_ALLOW_ALL_ORIGINS, settings.CORS_ALLOWED_ORIGINS = False, [ORIGIN]

    answers = [client.get("/api/v1/me", headers={"Origin": each}) for each in (ORIGIN, "https://example.org")]

    assert [answer.get("Access-Control-Allow-Origin") for answer in answers] == [ORIGIN, None]

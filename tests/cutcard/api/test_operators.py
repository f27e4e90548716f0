from urllib.parse import quote

import pytest

from settlement import statements
from settlement.models import Currency
from tests.support.api import Api, problem
from tests.support.studio import BANKER_SIX, Bettor

pytestmark = pytest.mark.both_databases

ALICE = "operator/players/alice"


def works(token, route="me"):
    return Api(token).get(route).status_code == 200


def test_a_player_is_added_once_and_keeps_one_currency(operator):
    Currency.objects.create(code="EUR")

    def add(currency):
        return operator.post("operator/players", {"external_id": "carol", "currency": currency})

    first, again = add("FUN"), add("FUN")
    assert (first.status_code, again.status_code, first.json()["balance"]) == (201, 200, 0)
    assert first.json() == again.json() == operator.read("operator/players/carol")
    assert problem(add("EUR")) == (409, "CURRENCY_MISMATCH")
    assert add("XXX").json()["detail"] == "currency must be one of EUR, FUN."


@pytest.mark.parametrize("name", ["a@example.com", "名 前", "100%?#", "<b>'\"", "x" * 128])
def test_any_id_that_is_accepted_can_be_reached(operator, name):
    assert operator.post("operator/players", {"external_id": name, "currency": "FUN"}).status_code == 201
    assert operator.read(f"operator/players/{quote(name)}")["external_id"] == name


@pytest.mark.parametrize("name", ["", "..", "a/b", "a\0", "a\n", "x" * 129, 7])
def test_an_id_that_no_url_could_reach_is_refused(operator, name):
    response = operator.post("operator/players", {"external_id": name, "currency": "FUN"})

    assert problem(response) == (400, "INVALID_REQUEST")
    assert response.json()["detail"].startswith("external_id must be")


def test_a_transfer_happens_once_and_is_pushed(alice, operator):
    def transfer(amount, key):
        return operator.post(f"{ALICE}/transfers", {"amount": amount}, key=key)

    assert problem(transfer(-100_001, "k")) == (422, "INSUFFICIENT_FUNDS")
    first = transfer(-100_000, "k")
    transfer(5, "another")

    assert (first.status_code, first.json()["balance"]) == (201, 0)
    assert transfer(-100_000, "k").json() == first.json()
    assert problem(transfer(-1, "k")) == (409, "IDEMPOTENCY_CONFLICT")
    assert problem(transfer(10**15, "vast")) == (422, "ABOVE_MAXIMUM")
    for amount, key in [(0, "zero"), (1.5, "half"), (10**16, "vast"), (5, None)]:
        assert problem(transfer(amount, key)) == (400, "INVALID_REQUEST")
    assert [message["data"]["balance"] for message in alice.pushed] == [100_000, 0, 5]


def test_an_operator_blocks_and_limits_a_player(studio, alice, operator):
    studio.open()
    assert operator.patch(ALICE, {"blocked": True}).json()["blocked"]
    assert alice.refusal(banker=100) == "PLAYER_EXCLUDED"

    operator.patch(ALICE, {"blocked": False, "limits": [{"kind": "stake", "period": "week", "amount": 100}]})
    assert [alice.refusal(banker=100) for _ in range(2)] == [None, "LIMIT_REACHED"]


def test_an_operator_too_must_wait_to_loosen_a_limit(alice, operator, clock):
    which = {"kind": "stake", "period": "week"}
    alice.api.put("me/limits", {"limits": [which | {"amount": 100}]})
    operator.patch(ALICE, {"limits": [which | {"amount": None}]})
    assert problem(operator.post(f"{ALICE}/limits/confirm", which)) == (409, "COOLING_OFF")

    clock.advance(24 * 60 * 60)
    assert operator.post(f"{ALICE}/limits/confirm", which).json()["limits"] == []


@pytest.mark.parametrize(
    "mistake",
    [
        {"block": True},
        {"excluded_until": "2001-01-01T00:00:00Z"},
        {"excluded_until": "9999-12-31T23:59:59-23:00"},
    ],
)
def test_a_change_with_a_mistake_changes_nothing(alice, operator, mistake):
    assert problem(operator.patch(ALICE, {"blocked": True} | mistake)) == (400, "INVALID_REQUEST")
    assert not operator.read(ALICE)["blocked"]


def test_a_token_expires(alice, operator, clock):
    issued = operator.post(f"{ALICE}/tokens").json()
    assert issued["expires_at"] == clock.stamp(12 * 60 * 60)

    clock.advance(12 * 60 * 60 - 1)
    assert works(issued["token"])
    clock.advance(1)
    assert not works(issued["token"])


def test_a_rotation_leaves_the_old_tokens_an_overlap_and_lengthens_none(alice, bob, operator, clock):
    brief = operator.post(f"{ALICE}/tokens", {"life_seconds": 10}).json()["token"]
    new = operator.post(f"{ALICE}/tokens", {"overlap_seconds": 60}).json()["token"]

    clock.advance(59)
    assert (works(brief), works(alice.token)) == (False, True)
    clock.advance(1)
    assert (works(alice.token), works(new), works(bob.token)) == (False, True, True)


def test_a_player_ends_one_token_and_an_operator_all_of_them(alice, bob, operator):
    other = operator.post(f"{ALICE}/tokens").json()["token"]
    assert alice.api.delete("me/token").status_code == 204
    assert (works(alice.token), works(other)) == (False, True)

    assert operator.delete(f"{ALICE}/tokens").status_code == 204
    assert (works(other), works(bob.token)) == (False, True)


def test_an_operator_rotates_and_revokes_its_keys(operator, rival, clock):
    second = Api(operator.post("operator/keys", {"overlap_seconds": 60}).json()["key"])
    third = second.post("operator/keys").json()["key"]
    newest, own, oldest = second.read("operator/keys")["results"]
    assert (third.startswith(newest["hint"]), oldest["ends_at"]) == (True, clock.stamp(60))

    assert problem(second.delete(f"operator/keys/{own['id']}")) == (409, "KEY_IN_USE")
    assert problem(rival.delete(f"operator/keys/{own['id']}")) == (404, "NOT_FOUND")
    assert second.delete(f"operator/keys/{newest['id']}").status_code == 204
    keys = (operator.token, second.token, third, rival.token)
    assert [works(key, "operator/keys") for key in keys] == [True, True, False, True]
    clock.advance(60)
    assert [works(key, "operator/keys") for key in keys] == [False, True, False, True]


def test_an_operator_reaches_none_of_anothers_players(alice, operator, rival):
    before = operator.read(ALICE)
    attempts = [
        rival.get(ALICE),
        rival.delete(ALICE),
        rival.patch(ALICE, {"blocked": True}),
        rival.post(f"{ALICE}/transfers", {"amount": -1}, key="k"),
        rival.post(f"{ALICE}/tokens"),
        rival.delete(f"{ALICE}/tokens"),
        rival.post(f"{ALICE}/limits/confirm", {"kind": "loss", "period": "day"}),
    ]
    assert {problem(attempt) for attempt in attempts} == {(404, "NOT_FOUND")}
    assert rival.read("operator/transactions")["results"] == []

    namesake = rival.post("operator/players", {"external_id": "alice", "currency": "FUN"})
    assert (namesake.status_code, namesake.json()["balance"]) == (201, 0)
    assert (operator.read(ALICE), works(alice.token)) == (before, True)


@pytest.mark.parametrize("span", [2, statements.MAX_SPAN])
def test_following_the_cursor_gives_every_movement_once(studio, alice, operator, monkeypatch, span):
    monkeypatch.setattr(statements, "MAX_SPAN", span)
    stranger = Bettor(studio, "stranger", operator="Rival")
    studio.open()
    stranger.bet(banker=100, player=100, tie=100)
    alice.bet(banker=1000, tie=100)

    def follow(cursor):
        rows, page = [], {"next": f"operator/transactions?limit=2&after={cursor}"}
        while page["next"]:
            page = operator.read(page["next"])
            rows += [(row["external_id"], row["cause"], row["balance_after"]) for row in page["results"]]
        return rows, page["cursor"]

    rows, cursor = follow(statements.movements().earliest("pk").pk - 1)
    assert rows == [("alice", "deposit", 100_000), ("alice", "stake", 99_000), ("alice", "stake", 98_900)]
    assert follow(cursor) == ([], cursor)
    studio.result(BANKER_SIX)
    assert follow(cursor)[0] == [("alice", "payout", 100_850)]
